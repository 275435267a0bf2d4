package io.tideline.client.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.kafka.common.utils.Utils;

class KeyPartitionerTest {
    @Property(seed = "1")
    void placesAKeyWhereKafkaDoes(@ForAll byte[] key, @ForAll @IntRange(min = 1, max = 1_000) int partitions) {
        assertThat(KeyPartitioner.partitionOf(key, partitions))
                .isEqualTo(Utils.toPositive(Utils.murmur2(key)) % partitions);
    }
}
