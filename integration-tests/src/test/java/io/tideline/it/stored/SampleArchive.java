package io.tideline.it.stored;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** A stopped cluster in a zip file: the data of the broker and of ZooKeeper, and its {@link Inventory}. */
final class SampleArchive {
    private static final String INVENTORY = "inventory.txt";

    private SampleArchive() {}

    static void pack(Path directory, Set<String> inventory, Path zip) throws IOException {
        Files.write(directory.resolve(INVENTORY), inventory);
        try (var out = new ZipOutputStream(Files.newOutputStream(zip))) {
            for (String kept : List.of(INVENTORY, "broker-1/data", "zookeeper/data")) {
                try (Stream<Path> files = Files.walk(directory.resolve(kept))) {
                    for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                        out.putNextEntry(new ZipEntry(directory.relativize(file).toString()));
                        Files.copy(file, out);
                    }
                }
            }
        }
    }

    /** Returns the inventory. */
    static List<String> unpack(Path zip, Path directory) throws IOException {
        try (var in = new ZipInputStream(Files.newInputStream(zip))) {
            for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
                Path file = directory.resolve(entry.getName()).normalize();
                assertThat(file).startsWithRaw(directory);
                Files.createDirectories(file.getParent());
                Files.copy(in, file);
            }
        }
        return Files.readAllLines(directory.resolve(INVENTORY));
    }
}
