package io.tideline.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.v1.ErrorCode;
import org.junit.jupiter.api.Test;

class ApiExceptionTest {
    @Test
    void crossesTheWireWithItsOutcomeAndLeaderAndLeavesTheOriginalAlone() {
        ApiException refused = new ApiException(ErrorCode.NOT_LEADER, "Ask broker 2.");

        ApiException received =
                new ApiException(refused.withOutcomeUnknown().withLeader(2, 7).toProto());

        assertThat(received).hasMessage("Ask broker 2.");
        assertThat(received.isOutcomeUnknown()).isTrue();
        assertThat(received.leader().getEpoch()).isEqualTo(7);
        assertThat(refused.isOutcomeUnknown()).isFalse();
        assertThat(refused.leader()).isNull();
    }
}
