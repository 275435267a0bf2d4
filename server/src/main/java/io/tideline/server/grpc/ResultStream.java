package io.tideline.server.grpc;

import io.tideline.replication.loop.Intake;
import io.tideline.replication.loop.Link;
import io.tideline.replication.loop.Outbox;
import java.util.List;
import java.util.function.Function;

/**
 * The bookkeeping of a stream on which each entry gets a result. An entry is held against the stream's intake until its
 * result has left, so a client that does not read is soon not read from.
 */
final class ResultStream<R extends Outbox.Item, M> {
    /** What an entry is taken to cost while it waits, besides its records. */
    static final int ENTRY_BYTES = 256;

    private static final long INTAKE_BYTES = 32 << 20;

    private final Link<M> link;
    private final Intake intake;
    private final Outbox<R> outbox;
    private volatile boolean inputEnded;

    ResultStream(Link<M> link, Function<List<R>, M> pack) {
        this.link = link;
        this.intake = new Intake(link, INTAKE_BYTES);
        this.outbox = new Outbox<>(link, results -> link.send(pack.apply(results)));
    }

    Outbox<R> outbox() {
        return outbox;
    }

    void hold(long bytes) {
        intake.hold(bytes);
    }

    /** Any thread. */
    void release(long bytes) {
        intake.release(bytes);
        finishIfDone();
    }

    void onEndOfInput() {
        inputEnded = true;
        finishIfDone();
    }

    private void finishIfDone() {
        if (inputEnded && intake.isEmpty()) {
            link.loop().execute(link::finish);
        }
    }
}
