package io.tideline.client;

import io.tideline.internal.DescribeSettingsResponse;
import io.tideline.internal.OwnerSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;

/**
 * A broker setting that was changed while the cluster ran, and so overrides the brokers' files.
 *
 * @param broker empty if it is set for all brokers
 * @param hasEffect false for a setting of Kafka's that is stored and ignored
 */
public record LiveSetting(OptionalInt broker, String name, String value, boolean hasEffect) {
    static List<LiveSetting> allIn(DescribeSettingsResponse response) {
        List<LiveSetting> all = new ArrayList<>();
        for (OwnerSettings owner : response.getBrokersList()) {
            var broker =
                    owner.getName().isEmpty() ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(owner.getName()));
            owner.getValuesMap()
                    .forEach((name, value) -> all.add(new LiveSetting(
                            broker, name, value, !response.getInertList().contains(name))));
        }
        all.sort(Comparator.comparingInt((LiveSetting setting) -> setting.broker.orElse(-1))
                .thenComparing(LiveSetting::name));
        return List.copyOf(all);
    }
}
