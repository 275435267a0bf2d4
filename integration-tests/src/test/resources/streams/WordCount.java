import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.state.Stores;

/** Usage: java WordCount.java BROKERS INPUT OUTPUT [on-disk]. Writes every count of every word, until its input ends. */
public class WordCount {
    public static void main(String[] arguments) throws Exception {
        var settings = new Properties();
        settings.put("bootstrap.servers", arguments[0]);
        settings.put("application.id", "count-" + arguments[1]);
        settings.put("processing.guarantee", "exactly_once_v2");
        settings.put("state.dir", "state");
        settings.put("statestore.cache.max.bytes", 0);
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        // A restart then takes the place of a killed run at once.
        settings.put("main.consumer.group.instance.id", "counter");

        var builder = new StreamsBuilder();
        builder.<String, String>stream(arguments[1])
                .flatMapValues(line -> List.of(line.split(" ")))
                .groupBy((key, word) -> word)
                .count(Materialized.as(
                        arguments.length > 3
                                ? Stores.persistentKeyValueStore("counts")
                                : Stores.inMemoryKeyValueStore("counts")))
                .toStream()
                .mapValues(count -> count.toString())
                .to(arguments[2]);

        try (var streams = new KafkaStreams(builder.build(), settings)) {
            streams.setGlobalStateRestoreListener(new StateRestoreListener() {
                @Override
                public void onRestoreStart(TopicPartition partition, String store, long from, long to) {}

                @Override
                public void onBatchRestored(TopicPartition partition, String store, long end, long records) {
                    System.out.println("restored " + records);
                }

                @Override
                public void onRestoreEnd(TopicPartition partition, String store, long records) {}
            });
            streams.start();
            System.in.readAllBytes();
        }
    }
}
