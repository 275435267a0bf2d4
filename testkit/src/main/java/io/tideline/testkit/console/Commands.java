package io.tideline.testkit.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.client.TidelineException;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.settings.SettingException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The argument parsing and error reporting of every command: one sentence, and exit code 1, or 2 for bad usage. */
public final class Commands {
    private static final int HELP_WIDTH = 100;

    private Commands() {}

    /** Configures only the subcommands that have been added so far. */
    public static CommandLine configure(CommandLine commandLine, Console console) {
        return commandLine
                .registerConverter(Address.class, converter(Address::parse))
                .registerConverter(Duration.class, converter(Durations::parse))
                .setCaseInsensitiveEnumValuesAllowed(true)
                // An argument such as @-1h is a time, not a file of more arguments.
                .setExpandAtFiles(false)
                .setUsageHelpWidth(HELP_WIDTH)
                .setOut(new PrintWriter(console.out(), true, UTF_8))
                .setErr(new PrintWriter(console.err(), true, UTF_8))
                .setParameterExceptionHandler((e, args) -> reportBadArguments(e, console))
                .setExecutionExceptionHandler((e, command, parsed) -> reportFailure(e, console));
    }

    /** @param parser throws an {@link IllegalArgumentException} that says what it expected */
    private static <T> ITypeConverter<T> converter(Function<String, T> parser) {
        return text -> {
            try {
                return parser.apply(text.strip());
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        };
    }

    private static int reportBadArguments(ParameterException e, Console console) {
        CommandLine command = e.getCommandLine();
        console.warn(String.valueOf(e.getMessage()));
        if (command.getSubcommands().isEmpty() || e instanceof UnmatchedArgumentException) {
            UnmatchedArgumentException.printSuggestions(e, command.getErr());
            console.err().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        } else {
            command.usage(command.getErr());
        }
        return ExitCode.USAGE;
    }

    private static int reportFailure(Throwable thrown, Console console) {
        boolean wrapped = thrown instanceof UncheckedIOException || thrown instanceof CompletionException;
        Throwable e = wrapped && thrown.getCause() != null ? thrown.getCause() : thrown;
        if (e instanceof OutputClosedException) {
            return ExitCode.OK;
        }
        console.warn(explain(e));
        if (System.getProperty("tideline.log.level") != null) {
            e.printStackTrace(console.err());
        }
        return isBadUsage(e) ? ExitCode.USAGE : ExitCode.SOFTWARE;
    }

    private static boolean isBadUsage(Throwable e) {
        return e instanceof UsageException || e instanceof SettingException;
    }

    private static String explain(Throwable e) {
        if (e instanceof IOException io) {
            return CommandFailure.explain(io);
        }
        if (isBadUsage(e)
                || e instanceof CommandFailure
                || e instanceof TidelineException
                || e instanceof ApiException) {
            return String.valueOf(e.getMessage());
        }
        return "Internal error: " + e + ". TIDELINE_JAVA_OPTS=-Dtideline.log.level=debug shows where.";
    }
}
