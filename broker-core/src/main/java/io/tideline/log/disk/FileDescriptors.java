package io.tideline.log.disk;

import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The opener of files, which tells a lack of file descriptors from a disk error. Java exposes no errno, only a message
 * in the process's language. So when an open fails, {@code /dev/null} is opened too: if that also fails, descriptors
 * have run out. The limit is per process, so there is one instance. Thread-safe.
 */
final class FileDescriptors {
    private static final Logger LOG = LoggerFactory.getLogger(FileDescriptors.class);
    private static final Path ALWAYS_THERE = Path.of("/dev/null");

    /** Another thread may close a file between the two opens, so one round of them proves no fault. */
    private static final int ROUNDS_TO_BLAME_THE_DISK = 8;

    private static final int SPARES = 8;
    private static final Duration RETRY_PAUSE = Duration.ofMillis(10);

    /** This is far longer than a broker with stuck work takes to hand its partitions over, which closes their files. */
    private static final Duration MAX_WAIT = Duration.ofMinutes(5);

    interface Open<T> {
        T run() throws IOException;
    }

    private final Queue<FileChannel> spares = new ArrayBlockingQueue<>(SPARES);

    @SuppressWarnings("ThreadLocalUsage") // There is one instance.
    private final ThreadLocal<Boolean> mayWait = ThreadLocal.withInitial(() -> false);

    /** The operating system's message for the shortage, once it has been seen. */
    private volatile @Nullable String shortageReason;

    FileDescriptors() {
        restockSpares();
    }

    /** @param open may be run more than once */
    <T> T open(Path file, Open<T> open) throws IOException {
        long began = System.nanoTime();
        while (true) {
            try {
                return attempt(file, open);
            } catch (OutOfDescriptorsException e) {
                if (!mayWait.get() || System.nanoTime() - began > MAX_WAIT.toNanos()) {
                    throw e;
                }
                FileChannel spare = spares.poll();
                if (spare != null) {
                    spare.close();
                } else {
                    LockSupport.parkNanos(RETRY_PAUSE.toNanos());
                }
            }
        }
    }

    /** As {@link Disk#withReservedDescriptors}. */
    void withReserve(Disk.Work work) throws IOException {
        LoopThreads.checkMayBlock("wait for a file descriptor");
        boolean before = mayWait.get();
        mayWait.set(true);
        try {
            work.run();
        } finally {
            mayWait.set(before);
            restockSpares();
        }
    }

    private <T> T attempt(Path file, Open<T> open) throws IOException {
        for (int round = 1; ; round++) {
            try {
                return open.run();
            } catch (FileSystemException e) {
                // Only a missing or forbidden file has no reason.
                String reason = e.getReason();
                if (reason != null && isShortage(reason)) {
                    throw new OutOfDescriptorsException(file);
                }
                if (reason == null || round == ROUNDS_TO_BLAME_THE_DISK) {
                    throw e;
                }
            }
        }
    }

    private boolean isShortage(String reason) throws IOException {
        if (!reason.equals(shortageReason)) {
            try {
                FileChannel.open(ALWAYS_THERE).close();
            } catch (FileSystemException e) {
                shortageReason = e.getReason();
            }
        }
        return reason.equals(shortageReason);
    }

    private synchronized void restockSpares() {
        try {
            while (spares.size() < SPARES) {
                spares.add(FileChannel.open(ALWAYS_THERE));
            }
        } catch (IOException e) {
            LOG.debug("Only {} spare file descriptors are held: {}", spares.size(), e.toString());
        }
    }
}
