package io.tideline.replication.stream;

import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import org.jspecify.annotations.Nullable;

/**
 * The heartbeat of one end of a stream, which also notices when the other end falls silent. It counts timer ticks and
 * not clock time, so that a pause of this process is not blamed on the peer.
 */
final class StreamKeepalive {
    static final long INTERVAL_MS = 250;
    static final long SILENCE_LIMIT_MS = 2_500;

    interface Stream {
        void sendHeartbeat();

        /** Returns false while this end is not reading, when the peer's silence proves nothing. */
        boolean isListening();

        void onSilence();
    }

    private final BidiStream<?> link;
    private final Stream stream;
    private Loop.@Nullable Timer timer;
    private boolean sentSinceTick;
    private long silentMs;
    private long receivedBytes;

    StreamKeepalive(BidiStream<?> link, Stream stream) {
        this.link = link;
        this.stream = stream;
    }

    void start() {
        timer = link.loop().schedule(INTERVAL_MS, this::tick);
    }

    void stop() {
        if (timer != null) {
            timer.cancel();
        }
    }

    void onSent() {
        sentSinceTick = true;
    }

    void onHeard() {
        silentMs = 0;
    }

    long silentMs() {
        return silentMs;
    }

    private void tick() {
        // On a slow link one message can take longer than the limit, so any bytes count as a heartbeat.
        long before = receivedBytes;
        receivedBytes = link.receivedBytes();
        silentMs = stream.isListening() && receivedBytes == before ? silentMs + INTERVAL_MS : 0;
        if (silentMs >= SILENCE_LIMIT_MS) {
            stream.onSilence();
            return;
        }
        start();
        if (!sentSinceTick) {
            stream.sendHeartbeat();
        }
        sentSinceTick = false;
    }
}
