package io.tideline.loop;

/**
 * One end of an ordered, two-way stream of messages. It belongs to one loop: call it there, and its {@link Listener} is
 * called there.
 *
 * @param <M> what this end sends
 */
public interface BidiStream<M> {
    Loop loop();

    /** Whether a message could be sent now without queueing in the transport. */
    boolean isReady();

    /** Call it only while {@link #isReady}. The caller owns the message's buffers again on return. */
    void send(M message);

    /** Lets one more message in. Not asking is how a receiver pushes back. */
    void requestMessage();

    /** A count that rises while a message is arriving, if the transport can tell. */
    default long receivedBytes() {
        return 0;
    }

    /** Ends the stream normally, after what was sent. The listener is not called again. */
    void finish();

    /** Ends the stream with an error. The listener is not called again. */
    void abort(String reason);

    /** @param <M> what this end receives */
    interface Listener<M> {
        /** The listener owns the message's buffers. */
        void onMessage(M message);

        /** {@link BidiStream#isReady} may have become true. */
        default void onReady() {}

        /** The other end will send nothing more, but still listens. */
        default void onEndOfInput() {}

        /** The other end or the network ended the stream. */
        default void onClosed(String reason) {}
    }
}
