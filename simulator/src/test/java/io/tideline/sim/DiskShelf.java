package io.tideline.sim;

import io.tideline.log.disk.SimDisk;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The disks that each broker has had, and could be started on again. */
final class DiskShelf {
    private static final Path DATA = Path.of("/data");
    private static final int MAX_SPARE = 2;

    private final SimCluster cluster;
    private final Map<Integer, List<SimDisk>> spare = new TreeMap<>();

    DiskShelf(SimCluster cluster) {
        this.cluster = cluster;
        cluster.brokers().forEach(broker -> spare.put(broker.id(), new ArrayList<>()));
    }

    /** Mounts an empty disk or an earlier one. The broker is left down. */
    void mountAnother(SimBroker broker) {
        List<SimDisk> disks = spare.get(broker.id());
        int choice = cluster.random().nextInt(Math.min(disks.size() + 1, MAX_SPARE));
        disks.add(broker.mount(choice < disks.size() ? disks.remove(choice) : new SimDisk()));
    }

    /** Returns false if the broker has no spare disk with such a directory. Otherwise it is left down. */
    boolean mount(SimBroker broker, Set<String> directoryIds) {
        List<SimDisk> disks = spare.get(broker.id());
        Optional<SimDisk> found = disks.stream()
                .filter(disk -> directoryIds.stream().anyMatch(identityOf(disk)::contains))
                .findFirst();
        found.ifPresent(disk -> disks.set(disks.indexOf(disk), broker.mount(disk)));
        return found.isPresent();
    }

    /** Returns the values in logs and in folders that were set aside, on mounted and spare disks. */
    Set<String> valuesOnAnyDisk() {
        Set<String> values = new HashSet<>();
        for (SimBroker broker : cluster.brokers()) {
            addValuesOn(broker.disk(), values);
            spare.get(broker.id()).forEach(disk -> addValuesOn(disk, values));
        }
        return values;
    }

    private static String identityOf(SimDisk disk) {
        try {
            return disk.readText(DATA.resolve("tideline.properties"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void addValuesOn(SimDisk disk, Set<String> values) {
        try {
            for (String entry : disk.list(DATA)) {
                var folder = new LogFolder(disk, DATA.resolve(entry));
                if (disk.isDirectory(folder.path())) {
                    for (long base : folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE)) {
                        values.addAll(TestBatches.values(soundPartOf(disk.readAll(folder.file(FileKind.LOG, base)))));
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A crash can leave a torn batch at the end of a file. */
    private static ByteBuffer soundPartOf(ByteBuffer segment) {
        var batch = new BatchView();
        int end = 0;
        while (segment.limit() - end >= BatchView.HEADER_BYTES
                && batch.wrap(segment, end).isFramedWithin(segment.limit() - end)
                && batch.hasValidChecksum()) {
            end += batch.sizeInBytes();
        }
        return segment.limit(end);
    }
}
