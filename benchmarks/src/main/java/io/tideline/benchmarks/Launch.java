package io.tideline.benchmarks;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Throughput;
import java.io.IOException;
import java.time.Duration;

/** Times a new cluster from the start of its processes to the first ack, which needs a topic too. */
final class Launch {
    private Launch() {}

    static Sample sample(Cluster cluster, Contender contender) throws IOException, InterruptedException {
        cluster.format();
        long start = System.nanoTime();
        cluster.start();
        var topic = ScratchTopic.create(cluster, Workload.LAUNCH);
        Driver driver = cluster.driver(contender.usesKafkaClient(), Workload.LAUNCH.producerSettings());
        try (Driver.Writer writer = driver.openWriter(topic.name())) {
            writer.greet(1);
            var oneAck = new Throughput(1, 0, Duration.ofNanos(System.nanoTime() - start));
            var sample = new Sample();
            sample.add(oneAck, Usage.cpu(cluster.processes()), Duration.ZERO, Usage.residentBytes(cluster.processes()));
            return sample;
        }
    }
}
