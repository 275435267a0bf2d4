package io.tideline.cli;

import io.tideline.testkit.console.Console;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** The command {@code tideline completion}. */
@Command(description = "Prints a completion script for bash and zsh: source <(tideline completion)")
final class CompletionCommand implements Callable<Integer> {
    private final Console console;

    @Spec
    @Nullable
    CommandSpec spec;

    CompletionCommand(Console console) {
        this.console = console;
    }

    @Override
    public Integer call() throws IOException {
        CommandSpec root = Objects.requireNonNull(spec).root();
        console.println(AutoComplete.bash(root.name(), root.commandLine()));
        return ExitCode.OK;
    }
}
