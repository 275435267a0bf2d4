package io.tideline.server.kafka;

import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.ApiSpec;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.ApiVersionsResponseData.FinalizedFeatureKey;
import org.apache.kafka.common.message.ApiVersionsResponseData.SupportedFeatureKey;
import org.apache.kafka.common.protocol.Errors;

/** The handler of ApiVersions, which tells a client the versions and features that this broker supports. */
record ApiVersionsHandler(ConnectionContext client, List<ApiSpec> served) implements ApiHandler {
    private static final int FIRST_WITH_SOFTWARE = 3;
    private static final int FIRST_WITH_LEVEL_ZERO = 4;

    private static final int ANY_NODE = -1;
    private static final Pattern SOFTWARE = Pattern.compile("(?![.-])[a-zA-Z0-9.-]+(?<![.-])");

    /** A feature of Kafka (KIP-584), with the oldest level that Kafka supports, and the one in force here. */
    private record KafkaFeature(String name, int oldest, int level) {}

    /**
     * Producers choose their protocol by transaction.version (KIP-890), and tools take Kafka's release from
     * metadata.version, in which 33 is 4.4-IV2. The features of what is not supported are left out, which means level 0.
     */
    private static final List<KafkaFeature> FEATURES = List.of(
            new KafkaFeature("metadata.version", 7, 33),
            new KafkaFeature("transaction.version", 0, 2),
            new KafkaFeature("group.version", 0, 1),
            new KafkaFeature("eligible.leader.replicas.version", 0, 1));

    @Override
    public void handle(KafkaRequest call) {
        var response = new ApiVersionsResponseData();
        if (!call.api().serves(call.version())) {
            // Every client can read a version 0 response, and then asks again within our range (KIP-511).
            response.setErrorCode(Errors.UNSUPPORTED_VERSION.code()).apiKeys().add(rangeOf(call.api()));
            call.answer(response, (short) 0);
            return;
        }
        Errors error = check(call.read(ApiVersionsRequestData::new), call.version());
        if (error == Errors.NONE) {
            served.forEach(api -> response.apiKeys().add(rangeOf(api)));
            addFeatures(response, call.version());
        }
        call.answer(response.setErrorCode(error.code()));
    }

    private Errors check(ApiVersionsRequestData request, int version) {
        boolean namesItself = SOFTWARE.matcher(request.clientSoftwareName()).matches()
                && SOFTWARE.matcher(request.clientSoftwareVersion()).matches();
        if ((version >= FIRST_WITH_SOFTWARE && !namesItself)
                || (request.clusterId() == null) != (request.nodeId() == ANY_NODE)) {
            return Errors.INVALID_REQUEST;
        }
        boolean meantAnother = request.clusterId() != null
                && (request.nodeId() != client.session().brokerId()
                        || !request.clusterId().equals(client.view().clusterId()));
        return meantAnother ? Errors.REBOOTSTRAP_REQUIRED : Errors.NONE;
    }

    /** The levels never change, so neither does their epoch. */
    private static void addFeatures(ApiVersionsResponseData response, int version) {
        response.setFinalizedFeaturesEpoch(0);
        for (KafkaFeature feature : FEATURES) {
            short level = (short) feature.level();
            if (feature.oldest() > 0 || version >= FIRST_WITH_LEVEL_ZERO) {
                response.supportedFeatures()
                        .add(new SupportedFeatureKey()
                                .setName(feature.name())
                                .setMinVersion((short) feature.oldest())
                                .setMaxVersion(level));
            }
            response.finalizedFeatures()
                    .add(new FinalizedFeatureKey()
                            .setName(feature.name())
                            .setMinVersionLevel(level)
                            .setMaxVersionLevel(level));
        }
    }

    private static ApiVersion rangeOf(ApiSpec api) {
        // Older librdkafka compresses only for a broker that lists Produce v0, though it never sends that.
        int oldest = api.key() == KafkaApis.PRODUCE_KEY ? 0 : api.oldest();
        return new ApiVersion()
                .setApiKey((short) api.key())
                .setMinVersion((short) oldest)
                .setMaxVersion((short) api.newest());
    }
}
