package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import java.io.IOException;

/** A base for tests that run the classes behind Kafka's {@code bin/kafka-*.sh}, each in a process of its own. */
abstract class KafkaScripts extends SharedClusterTestBase {
    String run(String tool, String arguments) throws IOException, InterruptedException {
        return start(tool, arguments).result();
    }

    /** Kafka's tools print stack traces, and divide their complaints between the two streams. */
    String refusal(String tool, String arguments) throws IOException, InterruptedException {
        Command command = start(tool, arguments);
        assertThat(command.finish()).isEqualTo(1);
        return command.output() + command.errors();
    }

    Command start(String tool, String arguments) throws IOException {
        String all = "--bootstrap-server " + cluster.bootstrapServers() + " " + arguments;
        return Command.start(Programs.kafka(directory, "org.apache.kafka.tools." + tool, (Object[]) all.split(" ")));
    }
}
