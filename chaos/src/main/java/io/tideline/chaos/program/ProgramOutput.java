package io.tideline.chaos.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.EvictingQueue;
import io.tideline.chaos.history.History;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The reader of a program's output. However much that is, it takes bounded disk, memory and room on the screen: the log
 * rolls over once, only the last lines are held, and only a few lines a second are echoed.
 */
final class ProgramOutput {
    static final int TAIL_LINES = 15;
    static final int MAX_LINE_BYTES = 400;
    static final int ECHOED_PER_SECOND = 20;

    private final Path log;
    private final long maxLogBytes;
    private final Consumer<String> echo;
    private final Queue<String> tail = EvictingQueue.create(TAIL_LINES);
    private final byte[] line = new byte[MAX_LINE_BYTES];
    private int lineLength;
    private long secondStartNanos = System.nanoTime();
    private long linesThisSecond;

    ProgramOutput(Path log, long maxLogBytes, Consumer<String> echo) {
        this.log = log;
        this.maxLogBytes = maxLogBytes;
        this.echo = echo;
    }

    /** Returns at the end of the stream. */
    void drain(InputStream in) {
        try (in) {
            while (fillLog(in)) {
                Files.move(log, log.resolveSibling(log.getFileName() + ".1"), StandardCopyOption.REPLACE_EXISTING);
            }
        } catch (IOException e) {
            echo.accept("(The rest of the output is lost: " + CommandFailure.explain(e) + ")");
        }
        if (lineLength > 0) {
            endLine();
        }
    }

    synchronized List<String> lastLines() {
        return tail.stream().map(History::printable).toList();
    }

    /** Returns false at the end of the stream, and true if the log is full. */
    private boolean fillLog(InputStream in) throws IOException {
        byte[] chunk = new byte[8 << 10];
        try (OutputStream out = Files.newOutputStream(log)) {
            for (long size = 0; size < maxLogBytes; ) {
                int length = in.read(chunk);
                if (length < 0) {
                    return false;
                }
                out.write(chunk, 0, length);
                size += length;
                split(chunk, length);
            }
            return true;
        }
    }

    private void split(byte[] chunk, int length) {
        for (int i = 0; i < length; i++) {
            if (chunk[i] == '\n') {
                endLine();
            } else if (lineLength < line.length && chunk[i] != '\r') {
                line[lineLength++] = chunk[i];
            }
        }
    }

    private void endLine() {
        String text = new String(line, 0, lineLength, UTF_8);
        lineLength = 0;
        synchronized (this) {
            tail.add(text);
        }
        if (System.nanoTime() - secondStartNanos > TimeUnit.SECONDS.toNanos(1)) {
            secondStartNanos = System.nanoTime();
            linesThisSecond = 0;
        }
        if (++linesThisSecond <= ECHOED_PER_SECOND) {
            echo.accept(History.printable(text));
        } else if (linesThisSecond == ECHOED_PER_SECOND + 1) {
            echo.accept("(More in " + log + ")");
        }
    }
}
