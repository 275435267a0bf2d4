package io.tideline.compatibility;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** What a script that runs a command relies on. */
final class CommandApi {
    private CommandApi() {}

    static Stream<String> of(CommandSpec command) {
        String name = command.qualifiedName();
        List<String> facts = new ArrayList<>(List.of(name));
        for (OptionSpec option : command.options()) {
            if (option.hidden() || option.inherited()) {
                continue;
            }
            for (String spelling : option.names()) {
                facts.add(name + " " + spelling + (option.arity().max() > 0 ? " VALUE" : "") + remarks(option));
            }
            choicesOf(option)
                    .forEach(choice ->
                            facts.add(name + " " + option.longestName() + " " + choice.toLowerCase(Locale.ROOT)));
            if (option.required()) {
                facts.add(name + Baseline.REQUIRES + option.longestName());
            }
        }
        for (PositionalParamSpec parameter : command.positionalParameters()) {
            String argument = "argument " + (parameter.index().min() + 1);
            facts.add(name + " takes " + argument + remarks(parameter));
            choicesOf(parameter).forEach(choice -> facts.add(name + " takes " + choice + " as " + argument));
            if (parameter.arity().min() > 0) {
                facts.add(name + Baseline.REQUIRES + argument);
            }
        }
        return Stream.concat(
                facts.stream(),
                command.subcommands().values().stream()
                        .map(CommandLine::getCommandSpec)
                        .filter(subcommand -> !subcommand.usageMessage().hidden())
                        .flatMap(CommandApi::of));
    }

    private static String remarks(ArgSpec argument) {
        return (argument.isMultiValue() ? ", repeatable" : "")
                + (argument.scopeType() == CommandLine.ScopeType.INHERIT ? ", in every subcommand" : "");
    }

    private static Iterable<String> choicesOf(ArgSpec argument) {
        return Objects.requireNonNullElse(argument.completionCandidates(), List.of());
    }
}
