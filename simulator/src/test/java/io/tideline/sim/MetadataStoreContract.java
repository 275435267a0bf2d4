package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tests of what the cluster needs from its store. Both ZooKeeper and its simulation must pass them. */
abstract class MetadataStoreContract {
    final Set<String> announced = ConcurrentHashMap.newKeySet();
    MetadataStore mine;
    MetadataStore theirs;

    /** Returns a connected client of a tree that only this test uses. */
    abstract MetadataStore connect(MetadataStore.Listener listener) throws StoreException;

    @BeforeEach
    void connectBoth() throws StoreException {
        mine = connect(new Announcements(announced));
        theirs = connect(new Announcements(ConcurrentHashMap.newKeySet()));
    }

    @AfterEach
    void closeBoth() {
        mine.close();
        theirs.close();
    }

    @Test
    void transactionWithOneWrongVersionChangesNothing() throws StoreException {
        mine.write(List.of(StoreWrite.Create.persistent("/a", "1"), StoreWrite.Create.persistent("/b", "1")));
        theirs.write(List.of(new StoreWrite.Update("/b", "2", 0)));

        assertConflict(new StoreWrite.Update("/a", "2", 0), new StoreWrite.Check("/b", 0));

        assertThat(mine.read(List.of("/a", "/b", "/c")))
                .containsExactly(Optional.of(new Node("1", 0, 0)), Optional.of(new Node("2", 1, 0)), Optional.empty());
    }

    @Test
    void nodeTellsWhenItWasWritten() throws StoreException {
        mine.write(List.of(StoreWrite.Create.persistent("/a", "")));

        assertThat(theirs.writtenAtMs("/a").orElseThrow()).isBetween(SimClock.START_MS, System.currentTimeMillis());
        assertThat(theirs.writtenAtMs("/missing")).isEmpty();
    }

    @Test
    void treeKeepsItsShape() throws StoreException {
        mine.write(List.of(StoreWrite.Create.persistent("/a", ""), StoreWrite.Create.persistent("/a/b", "")));

        assertConflict(StoreWrite.Create.persistent("/a", ""));
        assertConflict(StoreWrite.Create.persistent("/missing/child", ""));
        assertConflict(new StoreWrite.Delete("/a", 0));
        assertThat(mine.children(List.of("/a", "/missing"))).containsExactly("/a/b");
    }

    @Test
    void ephemeralNodeNamesItsSessionAndEndsWithIt() throws StoreException {
        theirs.write(List.of(new StoreWrite.Create("/live", "", true)));
        assertThat(mine.read(List.of("/live")).get(0).orElseThrow().owner()).isEqualTo(theirs.session());

        theirs.close();

        assertThat(mine.read(List.of("/live"))).containsExactly(Optional.empty());
    }

    @Test
    void changeIsAnnouncedBeforeAnyReadShowsIt() throws StoreException {
        theirs.write(List.of(StoreWrite.Create.persistent("/many", "")));
        List<String> paths =
                IntStream.range(0, 2_500).mapToObj(i -> "/many/" + i).toList();
        theirs.write(paths.stream()
                .<StoreWrite>map(path -> StoreWrite.Create.persistent(path, "x"))
                .toList());

        assertThat(mine.read(List.of("/many/0")).get(0)).isPresent();

        assertThat(announced.containsAll(paths)).isTrue();
        assertThat(mine.read(paths)).hasSize(2_500).allMatch(Optional::isPresent);
    }

    @Test
    void readAtOnceMarksItsMomentAfterTheNoticesOfWhatItShows() throws StoreException {
        theirs.write(List.of(StoreWrite.Create.persistent("/a", "1"), StoreWrite.Create.persistent("/b", "1")));
        Set<String> announcedByThen = ConcurrentHashMap.newKeySet();

        assertThat(mine.readAtOnce(List.of("/a"), () -> announcedByThen.addAll(announced)))
                .containsExactly(Optional.of(new Node("1", 0, 0)));

        assertThat(announcedByThen).contains("/a", "/b");
    }

    private void assertConflict(StoreWrite... writes) {
        assertThatThrownBy(() -> mine.write(List.of(writes)))
                .isInstanceOfSatisfying(
                        StoreException.class, e -> assertThat(e.isConflict()).isTrue());
    }

    private record Announcements(Set<String> paths) implements MetadataStore.Listener {
        @Override
        public void onChanged(String path) {
            paths.add(path);
        }

        @Override
        public void onConnectionChanged() {}
    }
}
