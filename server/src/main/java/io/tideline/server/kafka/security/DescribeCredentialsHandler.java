package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.access.Credential;
import io.tideline.coordinator.access.Mechanism;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.translate.Repeats;
import io.tideline.server.kafka.wire.Call;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData.UserName;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.CredentialInfo;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.DescribeUserScramCredentialsResult;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeUserScramCredentials (KIP-554). The response reveals no salt and no key. */
public final class DescribeCredentialsHandler implements Handler {
    private final Client client;

    public DescribeCredentialsHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
        List<String> named = Objects.requireNonNullElse(
                        call.read(DescribeUserScramCredentialsRequestData::new).users(), List.<UserName>of())
                .stream()
                .map(UserName::name)
                .toList();
        var response = new DescribeUserScramCredentialsResponseData().setErrorMessage(null);
        Refusal.attempt(() -> response.setResults(
                        describe(named, client.session().wholeView().access())))
                .ifPresent(refusal -> response.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        call.answer(response);
    }

    private static List<DescribeUserScramCredentialsResult> describe(List<String> named, AccessRules rules) {
        Set<String> repeated = Repeats.among(named, name -> name);
        Stream<String> users = named.isEmpty()
                ? rules.credentials().stream()
                        .map(credential -> credential.key().user())
                : named.stream();
        return users.distinct()
                .map(user -> {
                    var result = new DescribeUserScramCredentialsResult()
                            .setUser(user)
                            .setErrorMessage(null);
                    if (repeated.contains(user)) {
                        return result.setErrorCode(Errors.DUPLICATE_RESOURCE.code())
                                .setErrorMessage("The request names this user twice.");
                    }
                    for (Mechanism mechanism : Mechanism.values()) {
                        rules.credential(new Credential.Key(user, mechanism))
                                .ifPresent(credential -> result.credentialInfos()
                                        .add(new CredentialInfo()
                                                .setMechanism(MechanismCodes.of(mechanism))
                                                .setIterations(credential.iterations())));
                    }
                    return result.credentialInfos().isEmpty()
                            ? result.setErrorCode(Errors.RESOURCE_NOT_FOUND.code())
                                    .setErrorMessage("There is no such user.")
                            : result;
                })
                .toList();
    }
}
