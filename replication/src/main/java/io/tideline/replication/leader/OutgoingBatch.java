package io.tideline.replication.leader;

import io.tideline.internal.Piece;
import io.tideline.log.read.PieceReader;

/** A large batch that a leader is sending in pieces: how much of it has left, and how much the follower has. */
final class OutgoingBatch {
    private final PieceReader reader;
    private final PieceWindow window;
    private boolean followerHasMemory;
    private int sentBytes;

    OutgoingBatch(PieceReader reader, PieceWindow window) {
        this.reader = reader;
        this.window = window;
    }

    PieceReader reader() {
        return reader;
    }

    /** The follower's first report says that it has the memory for the batch. */
    void onReceived(int bytes) {
        followerHasMemory = true;
        window.onReceived(bytes);
    }

    boolean maySend() {
        return followerHasMemory && sentBytes - window.receivedBytes() < window.bytes();
    }

    boolean followerHasAllSent() {
        return followerHasMemory && window.receivedBytes() == sentBytes;
    }

    int nextPieceBytes() {
        return Math.min(window.pieceBytes(), reader.sizeInBytes() - sentBytes);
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

    void close() {
        window.close();
        reader.close();
    }
}
