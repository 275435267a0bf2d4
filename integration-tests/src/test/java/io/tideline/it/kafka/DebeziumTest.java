package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Debezium captures a table of a real PostgreSQL, into a topic that Connect creates with the codec asked for. */
@Tag("full")
class DebeziumTest extends SharedClusterTestBase {
    private static final String JSON = """
            key.converter=org.apache.kafka.connect.json.JsonConverter
            value.converter=org.apache.kafka.connect.json.JsonConverter
            """;

    @Test
    void capturesASnapshotAndChangesIntoAnLz4Topic() throws Exception {
        var topic = new TestTopic(cluster, "shop.public.orders");
        var connect = new ConnectWorker(cluster, directory, JSON);
        try (var postgres = new Postgres();
                Command worker = connect.start()) {
            postgres.execute("create table orders (id int primary key, state text);"
                    + " insert into orders values (1, 'placed')");
            connect.configure("shop", """
                    {"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput",
                     "database.hostname": "127.0.0.1", "database.port": "%d", "database.user": "postgres",
                     "database.dbname": "postgres", "topic.prefix": "shop",
                     "topic.creation.default.replication.factor": "3", "topic.creation.default.partitions": "1",
                     "topic.creation.default.cleanup.policy": "compact",
                     "topic.creation.default.compression.type": "lz4"}""".formatted(postgres.port()));
            topic.awaitCreation(worker);
            Eventually.check(() -> assertThat(topic.values(0)).hasSize(1));

            postgres.execute("update orders set state = 'paid'");

            Eventually.check(() -> assertThat(topic.values(0))
                    .satisfiesExactly(
                            snapshot -> assertThat(snapshot).contains("\"op\":\"r\"", "\"state\":\"placed\""),
                            update -> assertThat(update).contains("\"op\":\"u\"", "\"state\":\"paid\"")));
        }
        assertThat(topic.storedCodecs()).containsOnly("lz4");
    }
}
