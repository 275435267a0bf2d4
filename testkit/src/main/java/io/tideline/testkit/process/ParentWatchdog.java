package io.tideline.testkit.process;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.slf4j.LoggerFactory;

/**
 * A thread that halts a child process when its parent dies. The child's standard input is a pipe that the parent never
 * writes to, and the kernel closes it however the parent dies.
 */
public final class ParentWatchdog {
    static final String PROPERTY = "tideline.lifeline";

    private ParentWatchdog() {}

    public static boolean isAttached() {
        return Boolean.getBoolean(PROPERTY);
    }

    public static void watch(InputStream pipe) {
        if (isAttached()) {
            var watcher = new Thread(() -> haltAtEndOf(pipe), "parent-watchdog");
            watcher.setDaemon(true);
            watcher.start();
        }
    }

    private static void haltAtEndOf(InputStream pipe) {
        String cause = "its end of the pipe closed";
        try {
            pipe.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            cause = e.toString();
        }
        LoggerFactory.getLogger(ParentWatchdog.class).warn("Exiting, because the parent process is gone: {}.", cause);
        // An orderly stop needs the rest of the cluster, which is going too. Halting loses no data.
        Runtime.getRuntime().halt(1);
    }
}
