package io.tideline.cli.console;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** The signals that ask a process to stop. A shutdown hook cannot tell them apart, or choose the exit code. */
public enum Signal {
    INT,
    TERM,
    HUP;

    /** Runs {@code action} on a thread of its own when one of them arrives, in place of exiting. */
    public static void onAny(Runnable action) {
        for (Signal signal : values()) {
            signal.handle(action);
        }
    }

    private void handle(Runnable action) {
        // The JDK exports sun.misc.Signal for want of a replacement, but javac warns of any direct use.
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            var run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            Object handler = MethodHandleProxies.asInterfaceInstance(
                    handlerType, MethodHandles.dropArguments(run, 0, signalType));
            Object signal = signalType.getConstructor(String.class).newInstance(name());
            signalType.getMethod("handle", signalType, handlerType).invoke(null, signal, handler);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This JVM cannot handle SIG" + this, e);
        }
    }
}
