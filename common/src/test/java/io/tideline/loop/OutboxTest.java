package io.tideline.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutboxTest {
    private static final int MIB = 1 << 20;

    private final FakeLink<List<String>> link = new FakeLink<>();
    private final Outbox<Parcel> outbox = new Outbox<>(
            link, parcels -> link.send(parcels.stream().map(Parcel::name).toList()));
    private final List<String> events = new ArrayList<>();

    private record Parcel(String name, int bytes, List<String> events) implements Outbox.Item {
        @Override
        public void release() {
            events.add("released " + name);
        }
    }

    @Test
    void whatIsReadyInOneTurnLeavesAsOneMessageOfBoundedSize() {
        add("a", 10);
        add("b", 10);
        add("huge", 2 * MIB);
        add("c", 10);

        link.runTasks();

        assertThat(link.sent).containsExactly(List.of("a", "b"), List.of("huge"), List.of("c"));
        assertThat(events).hasSize(4);
    }

    @Test
    void waitersAreWokenInOrderAndOnlyWhileThereIsRoom() {
        List<Integer> woken = new ArrayList<>();
        outbox.reserve(4 * MIB, () -> {});
        for (int i = 0; i < 1_000; i++) {
            int waiter = i;
            outbox.reserve(MIB, () -> {
                woken.add(waiter);
                if (waiter < 4) {
                    outbox.reserve(MIB, () -> {});
                }
            });
        }

        outbox.unreserve(4 * MIB);
        link.runTasks();
        assertThat(woken).hasSize(Outbox.WAKES_PER_TURN);

        outbox.unreserve(MIB);
        link.runTasks();
        assertThat(woken).hasSize(1_000).isSorted();
    }

    @Test
    void readersWaitWhileThePeerDoesNotRead() {
        link.ready = false;
        add("backlog", 4 * MIB);
        assertThat(outbox.reserve(1, () -> events.add("room"))).isFalse();
        link.runTasks();
        assertThat(events).isEmpty();

        link.ready = true;
        outbox.flush();

        assertThat(events).containsExactly("released backlog", "room");
    }

    @Test
    void readsUnderWayCountAgainstTheRoom() {
        assertThat(outbox.reserve(4 * MIB, () -> events.add("first"))).isTrue();
        assertThat(outbox.reserve(1, () -> events.add("second"))).isFalse();

        outbox.unreserve(4 * MIB);
        link.runTasks();

        assertThat(events).containsExactly("second");
    }

    @Test
    void closingReleasesWhatWasNotSentAndWhatComesLater() {
        add("early", 10);
        outbox.close();
        add("late", 10);
        link.runTasks();

        assertThat(link.sent).isEmpty();
        assertThat(events).containsExactly("released early", "released late");
    }

    private void add(String name, int bytes) {
        outbox.add(new Parcel(name, bytes, events));
    }
}
