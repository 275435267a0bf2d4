package io.tideline.coordinator.transaction;

import io.tideline.settings.Setting;
import io.tideline.settings.Settings;
import java.time.Duration;
import java.util.List;

/** The transaction coordinator's settings, under Kafka's names. */
public record TransactionSettings(long maxTimeoutMs, long expirationMs, long expirationCheckMs) {
    private static final Setting<Duration> MAX_TIMEOUT = Setting.millis("transaction.max.timeout.ms", 1)
            .orElse(900_000)
            .doc("The largest `transaction.timeout.ms` that a producer may ask for. An open transaction can hold "
                    + "up `read_committed` consumers for that long.");
    private static final Setting<Duration> EXPIRATION = Setting.millis("transactional.id.expiration.ms", 1)
            .orElse(604_800_000)
            .doc("How long a transactional id is remembered after its last transaction.");
    private static final Setting<Duration> EXPIRATION_CHECK = Setting.millis(
                    "transaction.remove.expired.transaction.cleanup.interval.ms", 1)
            .orElse(3_600_000)
            .doc("How often a transaction coordinator looks for transactional ids that have expired.");

    public static final List<Setting<?>> ALL = List.of(MAX_TIMEOUT, EXPIRATION, EXPIRATION_CHECK);

    public static TransactionSettings of(Settings broker) {
        return new TransactionSettings(
                broker.get(MAX_TIMEOUT).toMillis(),
                broker.get(EXPIRATION).toMillis(),
                broker.get(EXPIRATION_CHECK).toMillis());
    }
}
