package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.Duplicates;
import io.tideline.server.kafka.wire.KafkaRequest;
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
public record DescribeCredentialsHandler(ConnectionContext client) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        List<String> named = Objects.requireNonNullElse(
                        call.read(DescribeUserScramCredentialsRequestData::new).users(), List.<UserName>of())
                .stream()
                .map(UserName::name)
                .toList();
        var response = new DescribeUserScramCredentialsResponseData().setErrorMessage(null);
        ApiError.attempt(() -> response.setResults(
                        describe(named, client.session().wholeView().access())))
                .ifPresent(refusal -> response.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        call.answer(response);
    }

    private static List<DescribeUserScramCredentialsResult> describe(List<String> named, AccessRules rules) {
        Set<String> repeated = Duplicates.among(named, name -> name);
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
                    for (ScramMechanism mechanism : ScramMechanism.values()) {
                        rules.credential(new ScramCredential.Key(user, mechanism))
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
