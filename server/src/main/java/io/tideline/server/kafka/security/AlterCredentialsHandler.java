package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.access.Credential;
import io.tideline.coordinator.access.Mechanism;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.model.Failure;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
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
public final class AlterCredentialsHandler implements Handler {
    private record Alterations(List<ScramCredentialDeletion> deletions, List<ScramCredentialUpsertion> upsertions) {
        Alterations() {
            this(new ArrayList<>(), new ArrayList<>());
        }
    }

    private final Client client;

    public AlterCredentialsHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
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
        List<Credential> put = new ArrayList<>();
        List<Credential.Key> drop = new ArrayList<>();
        byUser.forEach((user, alterations) -> {
            var result = new AlterUserScramCredentialsResult().setUser(user).setErrorMessage(null);
            response.results().add(result);
            pending.add(
                    () -> {
                        client.session().access().require(Operation.ALTER, Resource.CLUSTER);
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
        Set<Mechanism> named = EnumSet.noneOf(Mechanism.class);
        Function<Byte, Credential.Key> keyOf = code -> {
            Mechanism mechanism = MechanismCodes.parse(code);
            if (!named.add(mechanism)) {
                throw new Refusal(Errors.DUPLICATE_RESOURCE, "The request changes this credential twice.");
            }
            return new Credential.Key(user, mechanism);
        };
        List<Credential.Key> drop = alterations.deletions().stream()
                .map(alteration -> keyOf.apply(alteration.mechanism()))
                .toList();
        List<Credential> put;
        try {
            put = alterations.upsertions().stream()
                    .map(alteration -> Credential.ofSaltedPassword(
                            keyOf.apply(alteration.mechanism()),
                            alteration.iterations(),
                            alteration.salt(),
                            alteration.saltedPassword()))
                    .toList();
        } catch (Failure invalid) {
            throw new Refusal(Errors.UNACCEPTABLE_CREDENTIAL, invalid.getMessage());
        }
        if (drop.stream().anyMatch(key -> stored.credential(key).isEmpty())) {
            throw new Refusal(Errors.RESOURCE_NOT_FOUND, "The user has no such credential.");
        }
        return AccessChange.ofCredentials(put, drop);
    }
}
