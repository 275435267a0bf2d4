package io.tideline.coordinator.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Assertions about the refusals of a group coordinator. */
public final class GroupAssertions {
    private GroupAssertions() {}

    public static void assertFailsFor(GroupException.Reason reason, ThrowingCallable request) {
        assertThatThrownBy(request)
                .isInstanceOfSatisfying(
                        GroupException.class,
                        failure -> assertThat(failure.reason()).isEqualTo(reason));
    }
}
