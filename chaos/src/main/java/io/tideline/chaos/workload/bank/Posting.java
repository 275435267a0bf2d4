package io.tideline.chaos.workload.bank;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An output: one side of an order, as text that {@code log dump} shows.
 *
 * @param transaction its number in the {@link KnownOutcomes}
 * @param postings how many that transaction has in all
 * @param amount negative for the debit
 */
record Posting(int transaction, int postings, int orderPartition, int orderOffset, int account, int amount) {
    static Posting parse(byte @Nullable [] value) {
        int[] fields = Splitter.on(' ')
                .splitToStream(new String(Objects.requireNonNull(value), UTF_8))
                .mapToInt(Integer::parseInt)
                .toArray();
        return new Posting(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]);
    }

    byte[] toBytes() {
        return Joiner.on(' ')
                .join(transaction, postings, orderPartition, orderOffset, account, amount)
                .getBytes(UTF_8);
    }
}
