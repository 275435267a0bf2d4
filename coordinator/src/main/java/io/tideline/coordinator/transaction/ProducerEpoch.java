package io.tideline.coordinator.transaction;

/** One epoch of one producer id. */
public record ProducerEpoch(long producerId, int epoch) {
    /** The highest epoch that a producer is given. The one above is kept for the markers that end its transaction. */
    static final int LAST = Short.MAX_VALUE - 1;

    @Override
    public String toString() {
        return "producer id " + producerId + " at epoch " + epoch;
    }
}
