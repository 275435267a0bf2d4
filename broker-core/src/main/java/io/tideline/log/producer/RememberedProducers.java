package io.tideline.log.producer;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One partition's producers in the order of their last writes, each charged to the broker's {@link ProducerMemory}. Its
 * {@link ProducerStateManager} guards it.
 */
final class RememberedProducers {
    private static final int SMALL_MAP = 64;

    private final ProducerMemory memory;

    /** Producers in a transaction stay, or a marker would end nothing and aborted records would be read. */
    private Map<Long, ProducerStateEntry> inTransaction = new HashMap<>();

    /** The other producers, least recently active first. */
    private Map<Long, ProducerStateEntry> others = new LinkedHashMap<>();

    private int peakCount;
    private volatile long bytes;
    private long recentBytes;
    private boolean closed;

    RememberedProducers(ProducerMemory memory) {
        this.memory = memory;
    }

    @Nullable
    ProducerStateEntry get(long id) {
        ProducerStateEntry producer = others.get(id);
        return producer != null ? producer : inTransaction.get(id);
    }

    Stream<ProducerStateEntry> stream() {
        return Stream.concat(others.values().stream(), inTransaction.values().stream());
    }

    int count() {
        return others.size() + inTransaction.size();
    }

    /** Any thread may call it. */
    long sizeInBytes() {
        return bytes;
    }

    /** Changes a producer, which is made if it is new, and puts it last in line to be removed. */
    ProducerStateEntry update(long id, Consumer<ProducerStateEntry> change) {
        ProducerStateEntry known = others.remove(id);
        if (known == null) {
            known = inTransaction.remove(id);
        }
        long before = known == null ? 0 : known.sizeInBytes();
        long recentBefore = known == null ? 0 : known.recentBytes();
        ProducerStateEntry producer = known == null ? new ProducerStateEntry(id) : known;
        change.accept(producer);
        (producer.isInTransaction() ? inTransaction : others).put(id, producer);
        peakCount = Math.max(peakCount, count());
        charge(producer.sizeInBytes() - before, producer.recentBytes() - recentBefore);
        return producer;
    }

    /**
     * Removes the least recently active producers, up to the first that is not due.
     *
     * @return how many were removed
     */
    int removeQuietest(
            int max,
            @Nullable ProducerStateEntry spared,
            Predicate<ProducerStateEntry> isDue,
            Consumer<ProducerStateEntry> onRemoval) {
        int removed = 0;
        for (Iterator<ProducerStateEntry> quietest = others.values().iterator();
                removed < max && quietest.hasNext(); ) {
            ProducerStateEntry producer = quietest.next();
            if (!isDue.test(producer)) {
                break;
            }
            if (!producer.equals(spared)) {
                quietest.remove();
                charge(-producer.sizeInBytes(), -producer.recentBytes());
                onRemoval.accept(producer);
                removed++;
            }
        }
        shrinkMaps();
        return removed;
    }

    void clear() {
        others.clear();
        inTransaction.clear();
        charge(-bytes, -recentBytes);
        shrinkMaps();
    }

    /** Returns the bytes to the broker's budget. The producers can still be queried until the closed log is dropped. */
    void close() {
        if (!closed) {
            closed = true;
            memory.charge(-bytes, -recentBytes);
        }
    }

    /** A map keeps the buckets of its largest size, which nothing is charged for. */
    private void shrinkMaps() {
        if (peakCount > SMALL_MAP && count() < peakCount / 4) {
            others = new LinkedHashMap<>(others);
            inTransaction = new HashMap<>(inTransaction);
            peakCount = count();
        }
    }

    private void charge(long change, long recentChange) {
        if (change != 0 || recentChange != 0) {
            long total = bytes + change;
            bytes = total;
            recentBytes += recentChange;
            if (!closed) {
                memory.charge(change, recentChange);
            }
        }
    }
}
