package io.tideline.coordinator.transaction;

import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.CoordinatorStateMachine;
import io.tideline.coordinator.runtime.ManualCoordinatorLog;
import io.tideline.coordinator.runtime.ReplayedRecord;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A log that compacts at once. */
final class MemoryCoordinatorLog extends ManualCoordinatorLog {

    private final Map<ByteBuffer, ReplayedRecord> latest = new LinkedHashMap<>();
    private CoordinatorStateMachine machine;
    private long endOffset;

    MemoryCoordinatorLog() {
        super(0);
    }

    /** Puts a successor in the place of the last machine. */
    <M extends CoordinatorStateMachine> M load(M successor) {
        beginEpoch();
        machine = successor;
        latest.values().forEach(successor::apply);
        successor.start();
        return successor;
    }

    @Override
    public void append(List<CoordinatorRecord> changes) {
        for (CoordinatorRecord change : changes) {
            ByteBuffer value = change.value() == null ? null : ByteBuffer.wrap(change.value());
            var entry = new ReplayedRecord(
                    endOffset++, nowMs(), ByteBuffer.wrap(change.key()), value, OptionalLong.empty());
            latest.put(entry.key(), entry);
            machine.apply(entry);
        }
    }

    @Override
    public void appendInTransaction(TxnProducer producer, List<CoordinatorRecord> changes) {
        throw new AssertionError("The transaction log is in no transaction");
    }
}
