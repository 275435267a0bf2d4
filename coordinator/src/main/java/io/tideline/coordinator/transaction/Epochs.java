package io.tideline.coordinator.transaction;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;

/**
 * Who may use a transactional id.
 *
 * @param stored the epoch of the latest transaction's writes or, once that is decided, of its markers
 * @param previousId present while the holder of the epoch before may still claim this one, as when it missed the answer
 *     that raised it. This is its producer id.
 * @param nextId takes over from a producer id whose last markers are being written
 */
public record Epochs(ProducerEpoch stored, OptionalLong previousId, OptionalLong nextId) {
    static Epochs first(long producerId) {
        return new Epochs(new ProducerEpoch(producerId, 0), OptionalLong.empty(), OptionalLong.empty());
    }

    /** What a producer must hold to write. */
    public ProducerEpoch current() {
        return nextId.isPresent() ? new ProducerEpoch(nextId.getAsLong(), 0) : stored;
    }

    /** Whether {@link #current} is owed to the holder of {@code claim}. */
    boolean follows(ProducerEpoch claim) {
        return previous().filter(claim::equals).isPresent();
    }

    boolean knows(long producerId) {
        OptionalLong id = OptionalLong.of(producerId);
        return stored.producerId() == producerId || previousId.equals(id) || nextId.equals(id);
    }

    Epochs raised(LongSupplier newIds) {
        return new Epochs(
                new ProducerEpoch(stored.producerId(), stored.epoch() + 1),
                OptionalLong.of(stored.producerId()),
                stored.epoch() < ProducerEpoch.LAST ? OptionalLong.empty() : OptionalLong.of(newIds.getAsLong()));
    }

    /** The holder of the epoch before has no claim any more. */
    Epochs withoutPrevious() {
        return new Epochs(stored, OptionalLong.empty(), nextId);
    }

    /** No marker is left to write. */
    Epochs settled() {
        return new Epochs(current(), previousId, OptionalLong.empty());
    }

    private Optional<ProducerEpoch> previous() {
        if (previousId.isEmpty()) {
            return Optional.empty();
        }
        long id = previousId.getAsLong();
        return Optional.of(new ProducerEpoch(id, id == stored.producerId() ? stored.epoch() - 1 : ProducerEpoch.LAST));
    }
}
