package io.tideline.coordinator.cluster;

import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.model.TopicId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The batcher of checks with ZooKeeper that a partition's state is current. A partition has at most one waiting. */
final class VersionChecks {
    private static final Logger LOG = LoggerFactory.getLogger(VersionChecks.class);
    private static final int MAX_IN_REQUEST = 1_000;

    private record Question(StoreWrite.Check check, Consumer<Boolean> isCurrent) {}

    private final MetadataStore store;
    private final BooleanSupplier isStoreUsable;
    private final CoalescedTask ask;
    private final BlockingQueue<Question> open = new LinkedBlockingQueue<>();

    /**
     * @param loop a loop that is allowed to block
     */
    VersionChecks(MetadataStore store, Loop loop, BooleanSupplier isStoreUsable) {
        this.store = store;
        this.isStoreUsable = isStoreUsable;
        this.ask = new CoalescedTask(loop, this::ask);
    }

    /** Queues a check. Thread-safe. */
    void add(TopicId topic, int partition, int version, Consumer<Boolean> isCurrent) {
        open.add(new Question(new StoreWrite.Check(ZnodePaths.partition(topic, partition), version), isCurrent));
        ask.request();
    }

    private void ask() {
        List<Question> questions = new ArrayList<>();
        open.drainTo(questions, MAX_IN_REQUEST);
        boolean current = !questions.isEmpty() && isStoreUsable.getAsBoolean() && areCurrent(questions);
        questions.forEach(question -> question.isCurrent().accept(current));
        if (!open.isEmpty()) {
            ask.request();
        }
    }

    /** The checks go as a transaction, because a read may be answered by a ZooKeeper server that is behind. */
    private boolean areCurrent(List<Question> questions) {
        try {
            store.write(questions.stream().<StoreWrite>map(Question::check).toList());
            return true;
        } catch (StoreException e) {
            LOG.debug("Partition states could not be confirmed", e);
            return false;
        }
    }
}
