package io.tideline.replication.leader;

import io.tideline.internal.Piece;
import io.tideline.log.read.PieceReader;
import io.tideline.replication.stream.PieceLimits;

/** A large batch that a leader is sending in pieces: how much of it has left, and how much the follower has. */
final class OutgoingBatch {
    private final PieceReader reader;
    private final PieceLimits limits;
    private boolean followerHasMemory;
    private int sentBytes;
    private int receivedBytes;

    OutgoingBatch(PieceReader reader, PieceLimits limits) {
        this.reader = reader;
        this.limits = limits;
    }

    PieceReader reader() {
        return reader;
    }

    /** The follower's first report says that it has the memory for the batch. */
    void onReceived(int bytes) {
        followerHasMemory = true;
        receivedBytes = bytes;
    }

    boolean maySend() {
        return followerHasMemory && sentBytes - receivedBytes < limits.windowBytes();
    }

    boolean followerHasAllSent() {
        return followerHasMemory && receivedBytes == sentBytes;
    }

    int nextPieceBytes() {
        return Math.min(limits.pieceBytes(), reader.sizeInBytes() - sentBytes);
    }

    /** Counts the next bytes as sent, and says where in the batch they belong. */
    Piece advance(int bytes) {
        Piece piece = Piece.newBuilder()
                .setBatchSize(reader.sizeInBytes())
                .setPosition(sentBytes)
                .build();
        sentBytes += bytes;
        return piece;
    }

    boolean isSent() {
        return sentBytes == reader.sizeInBytes();
    }
}
