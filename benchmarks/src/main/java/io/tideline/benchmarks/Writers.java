package io.tideline.benchmarks;

import com.google.common.collect.Lists;
import io.tideline.chaos.load.Driver;
import java.util.List;
import java.util.stream.IntStream;

/** Producers of one topic, each connected to the leader of every partition. */
record Writers(List<Driver.Writer> all) implements AutoCloseable {
    /** All share one JVM. Hundreds that connect at once starve each other until they time out. */
    private static final int CONNECTING_AT_ONCE = 20;

    /** Opens the producers, with each of the drivers in turn. */
    static Writers open(List<Driver> drivers, String topic, int partitions, int count) throws InterruptedException {
        var writers = new Writers(IntStream.range(0, count)
                .mapToObj(index -> drivers.get(index % drivers.size()).openWriter(topic))
                .toList());
        try {
            for (List<Driver.Writer> wave : Lists.partition(writers.all, CONNECTING_AT_ONCE)) {
                greet(wave, partitions);
            }
            return writers;
        } catch (RuntimeException | InterruptedException e) {
            writers.close();
            throw e;
        }
    }

    private static void greet(List<Driver.Writer> wave, int partitions) throws InterruptedException {
        List<BackgroundTask<Driver.Writer>> greetings = wave.stream()
                .map(writer -> BackgroundTask.start("Connecting a producer", () -> {
                    writer.greet(partitions);
                    return writer;
                }))
                .toList();
        for (BackgroundTask<Driver.Writer> greeting : greetings) {
            greeting.result();
        }
    }

    Driver.Writer first() {
        return all.get(0);
    }

    @Override
    public void close() {
        all.forEach(Driver.Writer::close);
    }
}
