package io.tideline.replication.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.loop.FakeLink;
import org.junit.jupiter.api.Test;

class StreamKeepaliveTest implements StreamKeepalive.Stream {
    private final FakeLink<String> link = new FakeLink<>();
    private boolean silent;

    @Test
    void theBytesOfAMessageThatIsStillArrivingAreASignOfLife() {
        new StreamKeepalive(link, this).start();

        for (int second = 0; second < 10; second++) {
            link.receivedBytes++;
            link.loop().runFor(1_000);
        }
        assertThat(silent).isFalse();

        link.loop().runFor(StreamKeepalive.SILENCE_LIMIT_MS);
        assertThat(silent).isTrue();
    }

    @Override
    public void sendHeartbeat() {
        link.send("beat");
    }

    @Override
    public boolean isListening() {
        return true;
    }

    @Override
    public void onSilence() {
        silent = true;
    }
}
