package io.tideline.log.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One partition's directory, {@code <topic>-<partition>}. */
public record LogFolder(Disk disk, Path path) {
    private static final Pattern NAME = Pattern.compile("(.+)-(0|[1-9][0-9]{0,8})");
    private static final Pattern METADATA = Pattern.compile("version: 0\\s+topic_id: ([A-Za-z0-9_-]{22})\\s*");

    public static Optional<PartitionName> partitionNamed(String directoryName) {
        Matcher name = NAME.matcher(directoryName);
        return name.matches() && TopicNames.isValid(name.group(1))
                ? Optional.of(new PartitionName(name.group(1), Integer.parseInt(name.group(2))))
                : Optional.empty();
    }

    /** The log directory that holds it. */
    public Path parent() {
        return requireNonNull(path.toAbsolutePath().getParent());
    }

    public Path file(FileKind kind, long offset) {
        return file(kind, offset, FileSuffix.LIVE);
    }

    public Path file(FileKind kind, long offset, FileSuffix suffix) {
        return path.resolve(kind.fileName(offset) + suffix.suffix());
    }

    public Path epochFile() {
        return path.resolve("leader-epoch-checkpoint");
    }

    public Path metadataFile() {
        return path.resolve("partition.metadata");
    }

    public NavigableSet<Long> offsetsOf(FileKind kind, FileSuffix suffix) throws IOException {
        NavigableSet<Long> offsets = new TreeSet<>();
        for (String name : disk.list(path)) {
            kind.offsetOf(name, suffix).ifPresent(offsets::add);
        }
        return offsets;
    }

    /** Empty if the file is missing or makes no sense. */
    public Optional<TopicId> readTopicId() throws IOException {
        Matcher text = METADATA.matcher(disk.exists(metadataFile()) ? disk.readText(metadataFile()) : "");
        return text.matches() ? Optional.of(TopicId.parse(text.group(1))) : Optional.empty();
    }

    /** Creates the folder and its {@code partition.metadata}. Syncs nothing. */
    public void create(TopicId topicId) throws IOException {
        disk.createDirectories(path);
        try (DiskFile out = disk.open(metadataFile(), Disk.Mode.CREATE)) {
            out.write(UTF_8.encode("version: 0\ntopic_id: " + topicId), 0);
        }
    }

    public void sync() throws IOException {
        disk.syncDirectory(path);
    }
}
