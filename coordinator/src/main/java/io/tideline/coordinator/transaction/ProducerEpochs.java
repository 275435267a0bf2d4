package io.tideline.coordinator.transaction;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;

/**
 * The producer id and epoch that own a transactional id, with the ids before and after them (KIP-360, KIP-890).
 *
 * @param stored the epoch of the latest transaction's writes or, once that is decided, of its markers
 * @param previousId the producer id of the previous epoch. It is present while that epoch's producer may still claim
 *     the current one, as when it missed the response that bumped the epoch.
 * @param nextId the producer id that replaces one whose epochs are used up, while its last markers are being written
 */
public record ProducerEpochs(ProducerEpoch stored, OptionalLong previousId, OptionalLong nextId) {
    static ProducerEpochs first(long producerId) {
        return new ProducerEpochs(new ProducerEpoch(producerId, 0), OptionalLong.empty(), OptionalLong.empty());
    }

    /** The producer id and epoch that a producer must have to write. */
    public ProducerEpoch current() {
        return nextId.isPresent() ? new ProducerEpoch(nextId.getAsLong(), 0) : stored;
    }

    /** Whether {@code claim} is the previous epoch, and its producer may still be given {@link #current}. */
    boolean follows(ProducerEpoch claim) {
        return previous().filter(claim::equals).isPresent();
    }

    boolean knows(long producerId) {
        OptionalLong id = OptionalLong.of(producerId);
        return stored.producerId() == producerId || previousId.equals(id) || nextId.equals(id);
    }

    ProducerEpochs raised(LongSupplier newIds) {
        return new ProducerEpochs(
                new ProducerEpoch(stored.producerId(), stored.epoch() + 1),
                OptionalLong.of(stored.producerId()),
                stored.epoch() < ProducerEpoch.LAST ? OptionalLong.empty() : OptionalLong.of(newIds.getAsLong()));
    }

    /** These epochs with the previous epoch's producer fenced: it can no longer claim the current one. */
    ProducerEpochs withoutPrevious() {
        return new ProducerEpochs(stored, OptionalLong.empty(), nextId);
    }

    /** These epochs once every marker is written, which is when {@code nextId} takes effect. */
    ProducerEpochs afterMarkers() {
        return new ProducerEpochs(current(), previousId, OptionalLong.empty());
    }

    private Optional<ProducerEpoch> previous() {
        if (previousId.isEmpty()) {
            return Optional.empty();
        }
        long id = previousId.getAsLong();
        return Optional.of(new ProducerEpoch(id, id == stored.producerId() ? stored.epoch() - 1 : ProducerEpoch.LAST));
    }
}
