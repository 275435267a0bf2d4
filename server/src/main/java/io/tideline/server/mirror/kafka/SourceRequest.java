package io.tideline.server.mirror.kafka;

import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A request to a source, which is valid in every version from {@code oldest} to {@code newest}.
 *
 * @param <R> the response's type
 */
record SourceRequest<R extends ApiMessage>(ApiMessage body, int oldest, int newest, Class<R> responseType) {
    ApiKeys api() {
        return ApiKeys.forId(body.apiKey());
    }

    /** How long the source may rightly hold the request. */
    int waitMs() {
        return body instanceof FetchRequestData fetch ? fetch.maxWaitMs() : 0;
    }
}
