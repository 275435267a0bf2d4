package io.tideline.testkit.injvm;

import java.lang.invoke.MethodHandles;
import org.apache.zookeeper.common.X509Util;
import org.apache.zookeeper.server.NIOServerCnxnFactory;

/**
 * The undoing of what two of ZooKeeper's classes do to the whole JVM as they load, which the application would see. One
 * replaces the handler of uncaught exceptions, and the other sets a property of TLS.
 */
final class ZooKeeperSideEffects {
    private static final String TLS_PROPERTY = "jdk.tls.rejectClientInitiatedRenegotiation";

    // Guarded by the class.
    private static boolean undone;

    private ZooKeeperSideEffects() {}

    /** Loads the two classes, and restores what they change. Call it before ZooKeeper's server or client runs. */
    static synchronized void undo() {
        if (undone) {
            return;
        }
        Thread.UncaughtExceptionHandler handler = Thread.getDefaultUncaughtExceptionHandler();
        boolean hadProperty = System.getProperty(TLS_PROPERTY) != null;
        try {
            MethodHandles.lookup().ensureInitialized(NIOServerCnxnFactory.class);
            MethodHandles.lookup().ensureInitialized(X509Util.class);
            undone = true;
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("Both classes are public", e);
        } finally {
            Thread.setDefaultUncaughtExceptionHandler(handler);
            if (!hadProperty) {
                System.clearProperty(TLS_PROPERTY);
            }
        }
    }
}
