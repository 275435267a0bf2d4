package io.tideline.coordinator.transaction;

import io.tideline.coordinator.shard.Change;
import io.tideline.coordinator.shard.Entry;
import io.tideline.coordinator.shard.Machine;
import io.tideline.coordinator.shard.ManualJournal;
import io.tideline.replication.TransactionCheck.Claim;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A log that compacts at once. */
final class MemoryJournal extends ManualJournal {

    private final Map<ByteBuffer, Entry> latest = new LinkedHashMap<>();
    private Machine machine;
    private long endOffset;

    MemoryJournal() {
        super(0);
    }

    /** Puts a successor in the place of the last machine. */
    <M extends Machine> M load(M successor) {
        beginEpoch();
        machine = successor;
        latest.values().forEach(successor::apply);
        successor.start();
        return successor;
    }

    @Override
    public void append(List<Change> changes) {
        for (Change change : changes) {
            ByteBuffer value = change.value() == null ? null : ByteBuffer.wrap(change.value());
            var entry = new Entry(endOffset++, nowMs(), ByteBuffer.wrap(change.key()), value, OptionalLong.empty());
            latest.put(entry.key(), entry);
            machine.apply(entry);
        }
    }

    @Override
    public void appendInTransaction(Claim claim, List<Change> changes) {
        throw new AssertionError("The transaction log is in no transaction");
    }
}
