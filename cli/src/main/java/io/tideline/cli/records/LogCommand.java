package io.tideline.cli.records;

import io.tideline.cli.console.GlobalOptions;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.format.LogFolder;
import io.tideline.log.inspect.FileEntries;
import io.tideline.log.inspect.LogFinding;
import io.tideline.log.inspect.LogVerifier;
import io.tideline.log.inspect.StoredLog;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline log}. */
@Command(name = "log", description = "Reads a partition's files. Needs no broker, and never writes.")
public final class LogCommand {
    private final Console console;
    private final GlobalOptions options;
    private final Disk disk = new LocalDisk();

    public LogCommand(Console console, GlobalOptions options) {
        this.console = console;
        this.options = options;
    }

    @Command(
            name = "dump",
            description = "Prints the records, without aborted and open transactions, or another file's entries.")
    void dump(
            @Parameters(paramLabel = "PATH", description = "A partition's directory, or any one of its files.")
                    Path path,
            @Option(
                            names = "--committed",
                            description = "Also stops at the first open transaction, as a consumer does.")
                    boolean committed,
            @Option(names = "--uncommitted", description = "Also prints the records of aborted and open transactions.")
                    boolean uncommitted,
            @Option(names = "--batches", description = "Prints each batch's header and position, markers included.")
                    boolean batches,
            @Option(names = "--decode", description = "Prints the records of an internal topic as named fields.")
                    boolean decode,
            @Option(names = "--base64", description = "Encodes keys, values and headers in base64.") boolean base64)
            throws IOException {
        if (committed && uncommitted) {
            throw new UsageException("Give either --committed or --uncommitted.");
        }
        if (batches && committed) {
            throw new UsageException("--batches shows every batch, so it does not go with --committed.");
        }
        if (decode && (batches || base64 || !StoredLog.isAt(disk, path))) {
            throw new UsageException(
                    "--decode reads the records of a partition's directory or .log file, and goes with neither --batches nor --base64.");
        }
        var writer = new RecordWriter(console, options.isJson(), base64);
        Optional<Corruption> tornTail = Optional.empty();
        try {
            if (!StoredLog.isAt(disk, path)) {
                for (Map<String, Object> entry : FileEntries.read(disk, path)) {
                    writer.writeFields(entry);
                }
            } else if (batches) {
                tornTail = StoredLog.open(disk, path)
                        .forEachBatch((file, position, batch) -> writer.writeFields(fieldsOf(file, position, batch)));
            } else {
                StoredLog log = StoredLog.open(disk, path);
                PartitionName partition = log.partition().orElse(null);
                if (decode) {
                    InternalRecords internal = InternalRecords.of(partition);
                    tornTail = log.forEachRecord(
                            committed,
                            record -> writer.writeFields(internal.fieldsOf(StoredRecord.of(partition, record))));
                } else {
                    StoredLog.RecordVisitor print = record -> writer.write(StoredRecord.of(partition, record));
                    tornTail =
                            committed || uncommitted ? log.forEachRecord(committed, print) : dumpCommitted(log, print);
                }
            }
        } finally {
            // What comes before any damage is good, and may be all that the user has left.
            writer.flush();
        }
        tornTail.ifPresent(corruption ->
                console.warn(VerifyReport.describe(new LogFinding(corruption, LogFinding.Kind.TORN_TAIL))));
    }

    @Command(name = "verify", description = "Checks every checksum and index entry. Exits with 1 if there is damage.")
    int verify(
            @Parameters(
                            paramLabel = "PATH",
                            description = "A partition's directory, any one of its files, or a whole log directory.")
                    Path path)
            throws IOException {
        var total = new VerifyReport();
        for (Path each : partitionsAt(path)) {
            total.add(LogVerifier.verify(disk, each));
        }
        console.println(options.isJson() ? total.toJson().toString() : total.toText());
        return total.isClean() ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private Optional<Corruption> dumpCommitted(StoredLog log, StoredLog.RecordVisitor print) throws IOException {
        var leftOut = new AtomicLong();
        try {
            return log.forEachCommittedRecord(print, batch -> leftOut.addAndGet(batch.recordCount()));
        } finally {
            if (leftOut.get() > 0) {
                console.warn(
                        "Left out %s of transactions that are still open in these files. --uncommitted prints them."
                                .formatted(ProgressCounter.countOf(leftOut.get(), "record")));
            }
        }
    }

    /** The partitions of a log directory. Anything else stands for itself. */
    private static List<Path> partitionsAt(Path path) throws IOException {
        if (!Files.isDirectory(path)) {
            return List.of(path);
        }
        try (Stream<Path> children = Files.list(path)) {
            List<Path> partitions = children.filter(Files::isDirectory)
                    .filter(child -> LogFolder.partitionNamed(String.valueOf(child.getFileName()))
                            .isPresent())
                    .sorted()
                    .toList();
            return partitions.isEmpty() ? List.of(path) : partitions;
        }
    }

    private static Map<String, Object> fieldsOf(Path file, long position, BatchView batch) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("file", String.valueOf(file.getFileName()));
        fields.put("position", position);
        fields.put("bytes", batch.sizeInBytes());
        fields.put("baseOffset", batch.baseOffset());
        fields.put("lastOffset", batch.endOffset() - 1);
        fields.put("records", batch.recordCount());
        fields.put("leaderEpoch", batch.leaderEpoch());
        fields.put("maxTimestamp", batch.maxTimestamp());
        fields.put("timestampType", batch.hasLogAppendTime() ? "LogAppendTime" : "CreateTime");
        fields.put("compression", batch.compression().toString());
        if (batch.hasProducer()) {
            fields.put("producerId", batch.producerId());
            fields.put("producerEpoch", batch.producerEpoch());
            fields.put("baseSequence", batch.baseSequence());
            fields.put("transactional", batch.isTransactional());
        }
        if (batch.isControl()) {
            fields.put(
                    "marker",
                    EndTxnMarker.of(batch)
                            .map(marker -> marker.commit() ? "commit" : "abort")
                            .orElse("other"));
        }
        return fields;
    }
}
