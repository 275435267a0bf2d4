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
    private record Wishes(List<ScramCredentialDeletion> deletions, List<ScramCredentialUpsertion> upsertions) {
        Wishes() {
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
        Map<String, Wishes> byUser = new LinkedHashMap<>();
        request.deletions()
                .forEach(wish -> byUser.computeIfAbsent(wish.name(), first -> new Wishes())
                        .deletions()
                        .add(wish));
        request.upsertions()
                .forEach(wish -> byUser.computeIfAbsent(wish.name(), first -> new Wishes())
                        .upsertions()
                        .add(wish));
        var response = new AlterUserScramCredentialsResponseData();
        var pending = new PendingChange();
        List<Credential> put = new ArrayList<>();
        List<Credential.Key> drop = new ArrayList<>();
        byUser.forEach((user, wishes) -> {
            var result = new AlterUserScramCredentialsResult().setUser(user).setErrorMessage(null);
            response.results().add(result);
            pending.add(
                    () -> {
                        client.session().access().require(Operation.ALTER, Resource.CLUSTER);
                        AccessChange change =
                                changeFor(user, wishes, client.view().access());
                        put.addAll(change.put());
                        drop.addAll(change.drop());
                    },
                    refusal -> result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        });
        pending.submit(AccessChange.ofCredentials(put, drop), client, call, response);
    }

    private static AccessChange changeFor(String user, Wishes wishes, AccessRules stored) {
        Set<Mechanism> named = EnumSet.noneOf(Mechanism.class);
        Function<Byte, Credential.Key> keyOf = code -> {
            Mechanism mechanism = MechanismCodes.parse(code);
            if (!named.add(mechanism)) {
                throw new Refusal(Errors.DUPLICATE_RESOURCE, "The request changes this credential twice.");
            }
            return new Credential.Key(user, mechanism);
        };
        List<Credential.Key> drop = wishes.deletions().stream()
                .map(wish -> keyOf.apply(wish.mechanism()))
                .toList();
        List<Credential> put;
        try {
            put = wishes.upsertions().stream()
                    .map(wish -> Credential.ofSaltedPassword(
                            keyOf.apply(wish.mechanism()), wish.iterations(), wish.salt(), wish.saltedPassword()))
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
