package io.tideline.coordinator.group.classic;

import org.jspecify.annotations.Nullable;

/** One round of a group's membership. That of an empty group has neither protocol nor leader. */
public record Generation(
        int number,
        String protocolType,
        @Nullable String protocol,
        @Nullable String leader) {
    static final Generation NONE = new Generation(0, "", null, null);

    Generation ledBy(@Nullable String memberId) {
        return new Generation(number, protocolType, protocol, memberId);
    }
}
