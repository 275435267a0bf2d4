package io.tideline.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Assertions about the {@link ApiException} that a call fails with. */
public final class ApiAssertions {
    private ApiAssertions() {}

    /** Asserts that the call throws an {@link ApiException} with this code. The result can go on to check its message. */
    public static AbstractThrowableAssert<?, ?> assertFailsWith(ErrorCode code, ThrowingCallable call) {
        return assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        ApiException.class,
                        failure -> assertThat(failure.code()).isEqualTo(code));
    }
}
