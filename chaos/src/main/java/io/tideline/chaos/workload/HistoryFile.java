package io.tideline.chaos.workload;

import com.google.common.base.Splitter;
import io.tideline.testkit.console.CommandFailure;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A CSV file that any thread appends to, and that the checks read back a line at a time. No field holds a comma. */
public final class HistoryFile implements Closeable {
    private final Path file;
    private final BufferedWriter out;
    private @Nullable IOException failure;

    private HistoryFile(Path file, BufferedWriter out) {
        this.file = file;
        this.out = out;
    }

    public static HistoryFile create(Path file, String header) throws IOException {
        var created = new HistoryFile(file, Files.newBufferedWriter(file));
        created.append(header);
        return created;
    }

    /** A client's callback cannot throw to anyone, so a failure is kept for {@link #forEachRow}. */
    public synchronized void append(Object... fields) {
        try {
            out.write(Stream.of(fields).map(String::valueOf).collect(Collectors.joining(",", "", "\n")));
        } catch (IOException e) {
            failure = e;
        }
    }

    /** Closes the file first. */
    public synchronized void forEachRow(Consumer<List<String>> visitor) throws IOException {
        close();
        if (failure != null) {
            throw new IOException(
                    "%s is incomplete, so the run cannot be judged: %s"
                            .formatted(file, CommandFailure.explain(failure)),
                    failure);
        }
        try (Stream<String> lines = Files.lines(file)) {
            lines.skip(1).map(Splitter.on(',')::splitToList).forEach(visitor);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        out.close();
    }
}
