package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.model.ApiException;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialDeletion;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData.AlterUserScramCredentialsResult;
import org.apache.kafka.common.protocol.Errors;

/** Handles AlterUserScramCredentials (KIP-554). Each user's changes are applied or rejected together. */
public record AlterCredentialsHandler(ConnectionContext client) implements ApiHandler {
    private record Alterations(List<ScramCredentialDeletion> deletions, List<ScramCredentialUpsertion> upsertions) {
        Alterations() {
            this(new ArrayList<>(), new ArrayList<>());
        }
    }

    @Override
    public void handle(KafkaRequest call) {
        AlterUserScramCredentialsRequestData request = call.read(AlterUserScramCredentialsRequestData::new);
        Map<String, Alterations> byUser = new LinkedHashMap<>();
        request.deletions()
                .forEach(alteration -> byUser.computeIfAbsent(alteration.name(), first -> new Alterations())
                        .deletions()
                        .add(alteration));
        request.upsertions()
                .forEach(alteration -> byUser.computeIfAbsent(alteration.name(), first -> new Alterations())
                        .upsertions()
                        .add(alteration));
        var response = new AlterUserScramCredentialsResponseData();
        var pending = new PendingChange();
        List<ScramCredential> put = new ArrayList<>();
        List<ScramCredential.Key> drop = new ArrayList<>();
        byUser.forEach((user, alterations) -> {
            var result = new AlterUserScramCredentialsResult().setUser(user).setErrorMessage(null);
            response.results().add(result);
            pending.add(
                    () -> {
                        client.require(AccessOperation.ALTER, AccessResource.CLUSTER);
                        AccessChange change =
                                changeFor(user, alterations, client.view().access());
                        put.addAll(change.put());
                        drop.addAll(change.drop());
                    },
                    refusal -> result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        });
        pending.submit(AccessChange.ofCredentials(put, drop), client, call, response);
    }

    private static AccessChange changeFor(String user, Alterations alterations, AccessRules stored) {
        Set<ScramMechanism> named = EnumSet.noneOf(ScramMechanism.class);
        Function<Byte, ScramCredential.Key> keyOf = code -> {
            ScramMechanism mechanism = MechanismCodes.parse(code);
            if (!named.add(mechanism)) {
                throw new ApiError(Errors.DUPLICATE_RESOURCE, "The request changes this credential twice.");
            }
            return new ScramCredential.Key(user, mechanism);
        };
        List<ScramCredential.Key> drop = alterations.deletions().stream()
                .map(alteration -> keyOf.apply(alteration.mechanism()))
                .toList();
        List<ScramCredential> put;
        try {
            put = alterations.upsertions().stream()
                    .map(alteration -> ScramCredential.ofSaltedPassword(
                            keyOf.apply(alteration.mechanism()),
                            alteration.iterations(),
                            alteration.salt(),
                            alteration.saltedPassword()))
                    .toList();
        } catch (ApiException invalid) {
            throw new ApiError(Errors.UNACCEPTABLE_CREDENTIAL, invalid.getMessage());
        }
        if (drop.stream().anyMatch(key -> stored.credential(key).isEmpty())) {
            throw new ApiError(Errors.RESOURCE_NOT_FOUND, "The user has no such credential.");
        }
        return AccessChange.ofCredentials(put, drop);
    }
}
