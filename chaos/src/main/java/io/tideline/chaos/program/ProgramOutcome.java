package io.tideline.chaos.program;

import java.nio.file.Path;
import java.util.List;

/**
 * How the user's program ended.
 *
 * @param ending the rest of a sentence that begins with "The program"
 * @param lastLines the end of its output, fit to print
 */
public record ProgramOutcome(
        List<String> command,
        boolean passed,
        int exitCode,
        String ending,
        long startMs,
        long endMs,
        Path log,
        List<String> lastLines) {}
