#include "tests/support/real_cluster.h"

#include "core/backends/kubernetes/api_client.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/front_door.h"
#include "tests/support/outsider.h"

#include <fmt/format.h>

#include <csignal>
#include <sys/prctl.h>

namespace sandpiper::test {
namespace {

QString kubernetesProgram(const QString &name)
{
    return qEnvironmentVariable("SANDPIPER_TEST_KUBERNETES") + "/" + name;
}

std::string rigText(const std::string &name)
{
    return readFile(RealCluster::file(name), mebibyte).value();
}

/// Kubectl would take minutes over thousands of pods.
kubernetes::ApiClient quickClientFor(const std::string &space)
{
    return {"rig/" + space, RealCluster::file("kubeconfig"), Environment(std::map<std::string, std::string>())};
}

/// As pydantic-ai-backend makes them.
Json idlePod(int number)
{
    static const Json usual = parseJson(R"({"metadata": {"labels": {"app": "pab-sandbox"}}, "spec": {
        "schedulerName": "none", "restartPolicy": "Never", "automountServiceAccountToken": false,
        "securityContext": {"runAsUser": 1000, "runAsGroup": 1000, "fsGroup": 1000,
                            "seccompProfile": {"type": "RuntimeDefault"}},
        "volumes": [{"name": "work", "emptyDir": {"sizeLimit": "1Gi"}}, {"name": "tmp", "emptyDir": {"sizeLimit": "256Mi"}}],
        "containers": [{"name": "sandbox", "image": "localhost/none",
            "resources": {"requests": {"memory": "256Mi", "cpu": "100m"}, "limits": {"memory": "768Mi", "cpu": "1"}},
            "securityContext": {"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false,
                                "capabilities": {"drop": ["ALL"]}},
            "volumeMounts": [{"name": "work", "mountPath": "/workspace"}, {"name": "tmp", "mountPath": "/tmp"}]}]}})")
                                  .value();
    Json pod = usual;
    pod["metadata"]["name"] = fmt::format("idle-{}", number);
    return pod;
}

} // namespace

RealCluster::RealCluster()
    : m_space("test-" + randomHex(8))
{
    std::string objects = fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: {}}}}}\n---\n"
                                      "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: default}}}}\n",
                                      m_space);
    for (int volume = 0; volume < 3; ++volume)
        objects +=
            fmt::format("---\n{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {0}-{1}, labels: "
                        "{{test: {0}}}}}, spec: {{storageClassName: {0}, capacity: {{storage: 1Gi}}, accessModes: "
                        "[ReadWriteOnce], hostPath: {{path: /var/lib/{0}-{1}, type: DirectoryOrCreate}}}}}}\n",
                        m_space, volume);
    // The cluster races this to make the account.
    abortUnless(apply(objects).or_else([&](const Error &) { return apply(objects); }));
}

RealCluster::~RealCluster()
{
    for (QProcess *process : {&m_controller, &m_plainServer}) {
        process->kill();
        process->waitForFinished();
    }
    ignoreFailure(kubectl("delete --wait=false namespace " + m_space));
    ignoreFailure(kubectl("delete --raw /api/v1/namespaces/" + m_space + "/pods?gracePeriodSeconds=1"));
    ignoreFailure(kubectl("delete --wait=false persistentvolumes --selector test=" + m_space));
}

std::string RealCluster::whyUnavailable()
{
    if (qEnvironmentVariableIsSet("SANDPIPER_TEST_CLUSTER"))
        return {};
    return "There is no cluster: " + qEnvironmentVariable("SANDPIPER_TEST_NO_CLUSTER", "use tests/run").toStdString();
}

std::string RealCluster::file(const std::string &name)
{
    return qgetenv("SANDPIPER_TEST_CLUSTER").toStdString() + "/" + name;
}

std::string RealCluster::server()
{
    const std::string config = rigText("kubeconfig");
    const size_t start = config.find("https://");
    return config.substr(start, config.find('"', start) - start);
}

HostConfig RealCluster::host(const std::string &name) const
{
    return {name, "k8s://rig/" + m_space, false, {{"kubeconfig", file("kubeconfig")}}};
}

Result<std::string> RealCluster::kubectl(const std::string &arguments, const std::string &input) const
{
    QProcess process;
    process.setEnvironment({"HOME=" + QString::fromStdString(file({})), ("KUBECONFIG=" + file("kubeconfig")).c_str()});
    process.start(kubernetesProgram("kubectl"), QString::fromStdString("-n " + m_space + " " + arguments).split(' '));
    process.write(input.c_str());
    process.closeWriteChannel();
    if (!process.waitForFinished(120'000) || process.exitCode() != 0)
        return fail(ErrorKind::Failed, "kubectl " + arguments + " failed.",
                    process.readAllStandardError().toStdString());
    return process.readAllStandardOutput().toStdString();
}

Result<void> RealCluster::apply(const std::string &objects) const
{
    SP_TRY(kubectl("apply --validate=false -f -", "---\n" + objects));
    return {};
}

Result<void> RealCluster::addPod(const std::string &name, const std::string &labels, const std::string &inContainer,
                                 const std::string &inSpec) const
{
    return apply(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}, labels: {{{}}}}}, spec: {{containers: "
                             "[{{name: main, image: '{}', {}}}], restartPolicy: Never, "
                             "terminationGracePeriodSeconds: 1, {}}}}}",
                             name, labels, testImage(), inContainer, inSpec));
}

void RealCluster::startSandboxController()
{
    m_controller.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    m_controller.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGKILL); });
    m_controller.start("python3",
                       {SANDPIPER_RIG "/sandbox_controller.py", QString::number(servePlainly()), m_space.c_str()});
}

Result<void> RealCluster::addSandbox(const std::string &name, const std::string &inSpec) const
{
    return apply("{apiVersion: agents.x-k8s.io/v1beta1, kind: Sandbox, metadata: {name: " + name
                 + "}, spec: {podTemplate: {spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, "
                   "command: [sleep, '999'], volumeMounts: [{name: data, mountPath: /data}], image: '"
                 + testImage()
                 + "'}]}}, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], "
                   "resources: {requests: {storage: 1Mi}}, storageClassName: "
                 + m_space + "}}], " + inSpec + "}}");
}

Result<void> RealCluster::addIdlePods(int first, int count) const
{
    kubernetes::ApiClient api = quickClientFor(m_space);
    for (int number = first; number < first + count; ++number)
        SP_TRY(api.send("POST", kubernetes::podsPath, idlePod(number), {}));
    return {};
}

Result<void> RealCluster::replaceIdlePods(int firstOld, int firstNew, int count) const
{
    kubernetes::ApiClient api = quickClientFor(m_space);
    for (int step = 0; step < count; ++step) {
        SP_TRY(
            api.send("DELETE", fmt::format("{}/idle-{}", kubernetes::podsPath, firstOld + step), Json::object(), {}));
        SP_TRY(api.send("POST", kubernetes::podsPath, idlePod(firstNew + step), {}));
    }
    return {};
}

int RealCluster::servePlainly()
{
    m_plainServer.setEnvironment({("KUBECONFIG=" + file("kubeconfig")).c_str()});
    m_plainServer.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGKILL); });
    m_plainServer.start(kubernetesProgram("kubectl"), {"proxy", "--port=0", "--accept-hosts=^cluster.invalid$"});
    m_plainServer.waitForReadyRead();
    return m_plainServer.readLine().trimmed().split(':').last().toInt();
}

Result<std::string> RealCluster::tokenFor(const std::string &account, const std::string &rules) const
{
    SP_TRY(kubectl("create serviceaccount " + account));
    SP_TRY(apply(fmt::format("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {{name: {}}}\nrules:\n{}",
                             account, rules)));
    SP_TRY(kubectl(fmt::format("create rolebinding {0} --role {0} --serviceaccount {1}:{0}", account, m_space)));
    return std::string(trimmed(SP_TRY(kubectl("create token " + account))));
}

SecondApiServer::SecondApiServer()
    : m_port(listenOnLoopback().port)
{
    QStringList flags = QString::fromStdString(rigText("apiserver.flags")).split('\n', Qt::SkipEmptyParts);
    flags << ("--etcd-servers=" + rigText("etcd-url")).c_str() << "--secure-port=" + QString::number(m_port);
    m_process.setProgram(kubernetesProgram("kube-apiserver"));
    m_process.setArguments(flags);
    m_process.setEnvironment({"NO_PROXY=*"});
    m_process.setStandardErrorFile(QProcess::nullDevice());
    m_process.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGKILL); });
    start();
}

SecondApiServer::~SecondApiServer()
{
    kill();
}

std::string SecondApiServer::url() const
{
    return "https://127.0.0.1:" + std::to_string(m_port);
}

void SecondApiServer::start()
{
    m_process.start();
}

void SecondApiServer::kill()
{
    m_process.kill();
    m_process.waitForFinished();
}

} // namespace sandpiper::test
