# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_kubectl_nodeagent_global_optspecs
    string join \n snapshot= demo n/namespace= context= kubeconfig= cluster= user= s/server= token= username= password= as= as-uid= as-group= as-user-extra= certificate-authority= client-certificate= client-key= insecure-skip-tls-verify= tls-server-name= request-timeout= disable-compression= cache-dir= v/v= h/help V/version
end

function __fish_kubectl_nodeagent_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_kubectl_nodeagent_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_kubectl_nodeagent_using_subcommand
    set -l cmd (__fish_kubectl_nodeagent_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -s V -l version -d 'Print version'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "recommend" -d 'Work out each agent\'s sizes from what it has really used'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "groups" -d 'Show the node groups, and the agent\'s size on each'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "render" -d 'Print manifests with each DaemonSet split into one per group'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "post-render" -d 'Keep a split agent split through Helm or kustomize'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "diff" -d 'Show what apply would change; exit 1 if anything'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "apply" -d 'Give an agent, or all of them, its size on each node'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "status" -d 'Show each agent\'s coverage, restarts and OOM kills'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "restart" -d 'Replace all of the agent\'s pods, within one budget'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "undo" -d 'Go back to the sizes before the last change'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "revert" -d 'Go back to the single, original DaemonSet and its size'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "remove" -d 'Uninstall the agent: all its DaemonSets, and their pods'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "resize" -d 'Resize running pods in place, without a restart'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "nodes" -d 'Show how full each node is'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "containers" -d 'List containers with their resources, restarts and owner'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "workloads" -d 'List workloads with their resources, per pod and in total'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "find-controller" -d 'Show the controllers above a pod or any other object'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "set-resources" -d 'Change a workload\'s requests, limits or replicas'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "snapshot" -d 'Save what the other commands read, for use with --snapshot'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "doctor" -d 'Show the server\'s version, and which commands you may run'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "rebalance" -d 'Spread replicas that have piled up on a few nodes'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "sync-nodes" -d 'Match nodes to their cloud instances'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "watch" -d 'Print what changes, or run a command for each change'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -s o -l output -d 'Print a report in another format, or the sizes as a file' -r -f -a "json\t''
yaml\t''
csv\t''
markdown\t''
html\t'One page with charts, which loads nothing from elsewhere'
config\t'The sizes of each group, for --config'
patch\t'One size, as a strategic merge patch for kustomize or kubectl'
values\t'One size, as Helm values for --chart'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l config -d 'The config from last time. Its values stay wherever they are still good' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l group-by -d 'Split by this node label, if at all [default: the best of instance type, pool and CPU bands]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l chart -d 'The agent\'s chart, as `helm upgrade` takes it' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l chart-version -d 'The version of a chart from a repository [default: the latest]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l values -d 'The values that the chart is installed with; can be repeated' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l values-key -d 'The key of a container\'s resources, as in agent=agents.main.resources; can be repeated' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l cpu-margin -d 'What a CPU request adds to the percentile' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l memory-margin -d 'What a memory request adds to the peak' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l min-history -d 'How much history a size of node needs before its usage is trusted' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l cpu-price -d 'The price of a core for an hour [default: OpenCost\'s series, or else 0.031611]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l memory-price -d 'The price of a GiB for an hour [default: OpenCost\'s series, or else 0.004237]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -s A -l all-namespaces -d 'Look in every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l exit-code -d 'Exit 1 if a size should change: from what --config says, or else from what is installed'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l one-size -d 'Judge and size each agent for one DaemonSet with one size, as -o patch and -o values do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l force -d 'Print a patch or values although the room for them is lacking, or is not known'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l lower-limits -d 'Also lower limits that are far above the peak'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l add-limits -d 'Also give a memory limit to containers that have none'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand recommend" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s l -l selector -d 'Only look at nodes with these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s f -l filename -d 'Manifests: a file, a folder, or `-` for standard input; repeatable' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l template -d 'A Tera template, kubescape\'s Go template, or `builtin`' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l via -d 'split makes a DaemonSet for each group; policy has the API server size each pod [default: as now, or what suits the agent; split for render]' -r -f -a "split\t''
policy\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l keep-rules -d 'Start from the rules that are stored with the agent; =false starts afresh, from its usage if nothing else is given' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l requests -d 'A share of the node (2%), an amount (250m), a sum (100Mi+8Mi/core+1Mi/pod, keep+2Mi/core), keep or none' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l limits -d 'Likewise. What neither flag names stays as it is' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l min -d 'The least that a request or limit can be; keep is the manifest\'s value' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l max -d 'The most that a request or limit can be' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l group-by -d 'The node label whose values are the groups [default: node.kubernetes.io/instance-type]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l bands -d 'Group a numeric label in bands that begin at these numbers: 4,16 gives under-4, 4-to-15 and 16-up' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s c -l container -d 'The containers to size; \'*\' is every regular one and sidecar [default: the pod\'s default container]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l preset -d 'kubescape\'s rule for its own agent: requests of 2% and limits of 5% of the node, from 100m/180Mi to 2/4Gi' -r -f -a "kubescape\t''
none\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l config -d 'A file that says the same and more, or kubescape\'s config.json. A flag wins over it' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l cpu-margin -d 'What a CPU request adds to the percentile' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l memory-margin -d 'What a memory request adds to the peak' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l min-history -d 'How much history a size of node needs before its usage is trusted' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l cpu-price -d 'The price of a core for an hour [default: OpenCost\'s series, or else 0.031611]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l memory-price -d 'The price of a GiB for an hour [default: OpenCost\'s series, or else 0.004237]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s o -l output -d 'wide, json, yaml, csv, name, jsonpath=TEMPLATE or custom-columns=HEADER:PATH,...' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l sort-by -d 'Sort by a field of `-o json`, such as .name or .requests.cpu' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s L -l label-columns -d 'Add a column for each of these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s A -l all-namespaces -d 'Show every agent of every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s R -l recursive -d 'Also read the subfolders of -f'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l exact -d 'Use no preset, even if the config or the stored rules have one'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l lower-limits -d 'Also lower limits that are far above the peak'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l add-limits -d 'Also give a memory limit to containers that have none'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l reverse -d 'Turn the order around'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l no-headers -d 'Print no headers and no total'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand groups" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l previous -d 'The last render, whose names, sizes and empty groups are kept. With it, no running pod moves to a new group' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s o -l output -d 'YAML documents, or a JSON List' -r -f -a "json\t''
yaml\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s f -l filename -d 'Manifests: a file, a folder, or `-` for standard input; repeatable' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l template -d 'A Tera template, kubescape\'s Go template, or `builtin`' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l via -d 'split makes a DaemonSet for each group; policy has the API server size each pod [default: as now, or what suits the agent; split for render]' -r -f -a "split\t''
policy\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l keep-rules -d 'Start from the rules that are stored with the agent; =false starts afresh, from its usage if nothing else is given' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l requests -d 'A share of the node (2%), an amount (250m), a sum (100Mi+8Mi/core+1Mi/pod, keep+2Mi/core), keep or none' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l limits -d 'Likewise. What neither flag names stays as it is' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l min -d 'The least that a request or limit can be; keep is the manifest\'s value' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l max -d 'The most that a request or limit can be' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l group-by -d 'The node label whose values are the groups [default: node.kubernetes.io/instance-type]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l bands -d 'Group a numeric label in bands that begin at these numbers: 4,16 gives under-4, 4-to-15 and 16-up' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s c -l container -d 'The containers to size; \'*\' is every regular one and sidecar [default: the pod\'s default container]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l preset -d 'kubescape\'s rule for its own agent: requests of 2% and limits of 5% of the node, from 100m/180Mi to 2/4Gi' -r -f -a "kubescape\t''
none\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l config -d 'A file that says the same and more, or kubescape\'s config.json. A flag wins over it' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l cpu-margin -d 'What a CPU request adds to the percentile' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l memory-margin -d 'What a memory request adds to the peak' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l min-history -d 'How much history a size of node needs before its usage is trusted' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l cpu-price -d 'The price of a core for an hour [default: OpenCost\'s series, or else 0.031611]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l memory-price -d 'The price of a GiB for an hour [default: OpenCost\'s series, or else 0.004237]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prune -d 'Drop the groups that have no nodes'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l force -d 'Print sizes for which a node, a quota or a LimitRange has no room'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s R -l recursive -d 'Also read the subfolders of -f'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l exact -d 'Use no preset, even if the config or the stored rules have one'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l lower-limits -d 'Also lower limits that are far above the peak'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l add-limits -d 'Also give a memory limit to containers that have none'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand render" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -s f -l filename -d 'Read the manifests from a file' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l previous -d 'What is installed, such as the output of `helm get manifest`, in place of the cluster' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l requests -d 'A share of the node (2%), an amount (250m), a sum (100Mi+8Mi/core+1Mi/pod, keep+2Mi/core), keep or none' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l limits -d 'Likewise. What neither flag names stays as it is' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l min -d 'The least that a request or limit can be; keep is the manifest\'s value' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l max -d 'The most that a request or limit can be' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l group-by -d 'The node label whose values are the groups [default: node.kubernetes.io/instance-type]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l bands -d 'Group a numeric label in bands that begin at these numbers: 4,16 gives under-4, 4-to-15 and 16-up' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -s c -l container -d 'The containers to size; \'*\' is every regular one and sidecar [default: the pod\'s default container]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l preset -d 'kubescape\'s rule for its own agent: requests of 2% and limits of 5% of the node, from 100m/180Mi to 2/4Gi' -r -f -a "kubescape\t''
none\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l config -d 'A file that says the same and more, or kubescape\'s config.json. A flag wins over it' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l exact -d 'Use no preset, even if the config or the stored rules have one'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand post-render" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request, instead of a diff' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s l -l selector -d 'The agents whose DaemonSet has these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l only-group -d 'Change only this group, as a canary; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l owner -d 'Make this object own the DaemonSets, so that they go when it goes; `none` takes the owner away' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s f -l filename -d 'Manifests: a file, a folder, or `-` for standard input; repeatable' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l template -d 'A Tera template, kubescape\'s Go template, or `builtin`' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l via -d 'split makes a DaemonSet for each group; policy has the API server size each pod [default: as now, or what suits the agent; split for render]' -r -f -a "split\t''
policy\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l keep-rules -d 'Start from the rules that are stored with the agent; =false starts afresh, from its usage if nothing else is given' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l requests -d 'A share of the node (2%), an amount (250m), a sum (100Mi+8Mi/core+1Mi/pod, keep+2Mi/core), keep or none' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l limits -d 'Likewise. What neither flag names stays as it is' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l min -d 'The least that a request or limit can be; keep is the manifest\'s value' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l max -d 'The most that a request or limit can be' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l group-by -d 'The node label whose values are the groups [default: node.kubernetes.io/instance-type]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l bands -d 'Group a numeric label in bands that begin at these numbers: 4,16 gives under-4, 4-to-15 and 16-up' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s c -l container -d 'The containers to size; \'*\' is every regular one and sidecar [default: the pod\'s default container]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l preset -d 'kubescape\'s rule for its own agent: requests of 2% and limits of 5% of the node, from 100m/180Mi to 2/4Gi' -r -f -a "kubescape\t''
none\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l config -d 'A file that says the same and more, or kubescape\'s config.json. A flag wins over it' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l cpu-margin -d 'What a CPU request adds to the percentile' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l memory-margin -d 'What a memory request adds to the peak' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l min-history -d 'How much history a size of node needs before its usage is trusted' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l cpu-price -d 'The price of a core for an hour [default: OpenCost\'s series, or else 0.031611]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l memory-price -d 'The price of a GiB for an hour [default: OpenCost\'s series, or else 0.004237]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s A -l all-namespaces -d 'Every agent of every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l all -d 'Every agent of the namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l from-usage -d 'Measure again, and replace the stored rules wherever their values are no longer good'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prune -d 'Delete the groups that have no nodes, and what the template no longer renders'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l guard -d 'Add a policy that refuses writes which would undo the split [default: for the first split under Helm or Argo CD]'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l no-guard -d 'Split without that policy, and delete it if it is there'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s R -l recursive -d 'Also read the subfolders of -f'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l exact -d 'Use no preset, even if the config or the stored rules have one'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l lower-limits -d 'Also lower limits that are far above the peak'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l add-limits -d 'Also give a memory limit to containers that have none'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand diff" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s l -l selector -d 'The agents whose DaemonSet has these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l only-group -d 'Change only this group, as a canary; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l owner -d 'Make this object own the DaemonSets, so that they go when it goes; `none` takes the owner away' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s f -l filename -d 'Manifests: a file, a folder, or `-` for standard input; repeatable' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l template -d 'A Tera template, kubescape\'s Go template, or `builtin`' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l via -d 'split makes a DaemonSet for each group; policy has the API server size each pod [default: as now, or what suits the agent; split for render]' -r -f -a "split\t''
policy\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l keep-rules -d 'Start from the rules that are stored with the agent; =false starts afresh, from its usage if nothing else is given' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l requests -d 'A share of the node (2%), an amount (250m), a sum (100Mi+8Mi/core+1Mi/pod, keep+2Mi/core), keep or none' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l limits -d 'Likewise. What neither flag names stays as it is' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l min -d 'The least that a request or limit can be; keep is the manifest\'s value' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l max -d 'The most that a request or limit can be' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l group-by -d 'The node label whose values are the groups [default: node.kubernetes.io/instance-type]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l bands -d 'Group a numeric label in bands that begin at these numbers: 4,16 gives under-4, 4-to-15 and 16-up' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s c -l container -d 'The containers to size; \'*\' is every regular one and sidecar [default: the pod\'s default container]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l preset -d 'kubescape\'s rule for its own agent: requests of 2% and limits of 5% of the node, from 100m/180Mi to 2/4Gi' -r -f -a "kubescape\t''
none\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l config -d 'A file that says the same and more, or kubescape\'s config.json. A flag wins over it' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l cpu-margin -d 'What a CPU request adds to the percentile' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l memory-margin -d 'What a memory request adds to the peak' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l min-history -d 'How much history a size of node needs before its usage is trusted' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l cpu-price -d 'The price of a core for an hour [default: OpenCost\'s series, or else 0.031611]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l memory-price -d 'The price of a GiB for an hour [default: OpenCost\'s series, or else 0.004237]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l timeout -d 'Give up after this long without progress. 0 does not wait, and needs --parallel if pods restart' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l max-unavailable -d 'Replace this many pods at a time over all groups [default: the DaemonSet\'s maxUnavailable or maxSurge]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l verify -d 'Watch a lower limit on one node of each group for this long, before the others get it. 0 skips that' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l interval -d 'With --watch, also run this long after the last run' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l make-room -d 'Evict the fewest replicas that let the new size fit, if each is sure to find another node'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s A -l all-namespaces -d 'Every agent of every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l all -d 'Every agent of the namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l from-usage -d 'Measure again, and replace the stored rules wherever their values are no longer good'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prune -d 'Delete the groups that have no nodes, and what the template no longer renders'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l guard -d 'Add a policy that refuses writes which would undo the split [default: for the first split under Helm or Argo CD]'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l no-guard -d 'Split without that policy, and delete it if it is there'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s R -l recursive -d 'Also read the subfolders of -f'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l exact -d 'Use no preset, even if the config or the stored rules have one'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l lower-limits -d 'Also lower limits that are far above the peak'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l add-limits -d 'Also give a memory limit to containers that have none'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l force -d 'Accept the harm that a refusal names, such as a lower memory limit or a size that does not fit on a node'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l force-conflicts -d 'Overwrite edits by hand, and fields that other tools manage'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l sync-paused -d 'Say that Argo CD, Flux or the operator that manages the DaemonSet is paused'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l parallel -d 'Let all groups roll at once, each with a maxUnavailable of its own'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s w -l watch -d 'Run again whenever the cluster or a file changes; needs --yes or --dry-run'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand apply" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l fail-on-oom -d 'Also exit with 1 if a container ran out of memory this recently [default: 1h]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -s o -l output -d 'Print the findings as data' -r -f -a "json\t''
yaml\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -s A -l all-namespaces -d 'Show the agents of every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l timeout -d 'Give up after this long without progress. 0 does not wait, and needs --parallel if pods restart' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l max-unavailable -d 'Replace this many pods at a time over all groups [default: the DaemonSet\'s maxUnavailable or maxSurge]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l force -d 'Accept the harm that a refusal names, such as losing a higher memory limit that `resize` gave'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l parallel -d 'Let all groups roll at once, each with a maxUnavailable of its own'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand restart" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l to-revision -d 'The sizes to go back to, as `status NAME` numbers them' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l template -d 'The template that the agent was made from, if it was' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s l -l selector -d 'The agents whose DaemonSet has these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l timeout -d 'Give up after this long without progress. 0 does not wait, and needs --parallel if pods restart' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l max-unavailable -d 'Replace this many pods at a time over all groups [default: the DaemonSet\'s maxUnavailable or maxSurge]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l verify -d 'Watch a lower limit on one node of each group for this long, before the others get it. 0 skips that' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s A -l all-namespaces -d 'Every agent of every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l all -d 'Every agent of the namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l force -d 'Accept the harm that a refusal names, such as a lower memory limit or a size that does not fit on a node'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l force-conflicts -d 'Overwrite edits by hand, and fields that other tools manage'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l sync-paused -d 'Say that Argo CD, Flux or the operator that manages the DaemonSet is paused'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l parallel -d 'Let all groups roll at once, each with a maxUnavailable of its own'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand undo" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l timeout -d 'Give up after this long without progress. 0 does not wait, and needs --parallel if pods restart' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l max-unavailable -d 'Replace this many pods at a time over all groups [default: the DaemonSet\'s maxUnavailable or maxSurge]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l verify -d 'Watch a lower limit on one node of each group for this long, before the others get it. 0 skips that' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l force -d 'Accept the harm that a refusal names, such as a memory limit at which the agent was being killed'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l force-conflicts -d 'Discard an upgrade or another edit that reached only the catch-all'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l sync-paused -d 'Say that Argo CD, Flux or the operator that manages the DaemonSet is paused'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l parallel -d 'Let all groups roll at once, each with a maxUnavailable of its own'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand revert" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l sync-paused -d 'Say that Argo CD, Flux or the operator that manages the DaemonSet is paused'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand remove" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l only-group -d 'Only the pods in this group; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s l -l selector -d 'Only the pods on nodes with these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l timeout -d 'Stop waiting for the kubelets after this long without progress. 0 does not wait' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l verify -d 'Watch a lower limit on one node of each group for this long, before the others get it. 0 skips that' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l requests -d 'A share of the node (2%), an amount (250m), a sum (100Mi+8Mi/core+1Mi/pod, keep+2Mi/core), keep or none' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l limits -d 'Likewise. What neither flag names stays as it is' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l min -d 'The least that a request or limit can be; keep is the manifest\'s value' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l max -d 'The most that a request or limit can be' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l group-by -d 'The node label whose values are the groups [default: node.kubernetes.io/instance-type]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l bands -d 'Group a numeric label in bands that begin at these numbers: 4,16 gives under-4, 4-to-15 and 16-up' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s c -l container -d 'The containers to size; \'*\' is every regular one and sidecar [default: the pod\'s default container]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l preset -d 'kubescape\'s rule for its own agent: requests of 2% and limits of 5% of the node, from 100m/180Mi to 2/4Gi' -r -f -a "kubescape\t''
none\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l config -d 'A file that says the same and more, or kubescape\'s config.json. A flag wins over it' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l cpu-margin -d 'What a CPU request adds to the percentile' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l memory-margin -d 'What a memory request adds to the peak' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l min-history -d 'How much history a size of node needs before its usage is trusted' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l cpu-price -d 'The price of a core for an hour [default: OpenCost\'s series, or else 0.031611]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l memory-price -d 'The price of a GiB for an hour [default: OpenCost\'s series, or else 0.004237]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l interval -d 'With --watch, also run this long after the last run' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l force -d 'Accept the harm that a refusal names, such as a lower memory limit'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l exact -d 'Use no preset, even if the config or the stored rules have one'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l lower-limits -d 'Also lower limits that are far above the peak'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l add-limits -d 'Also give a memory limit to containers that have none'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s w -l watch -d 'Run again whenever the cluster or a file changes; needs --yes or --dry-run'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand resize" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s l -l selector -d 'Only nodes with these labels: key=value, key!=value, key in (a,b), key, !key' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l field-selector -d 'Only nodes with these fields, such as spec.unschedulable=false' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l group-by -d 'Sum the nodes by these labels, and add a total' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l resources -d 'The resources in the table [default: cpu, memory, and any GPU or other device in use]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s o -l output -d 'wide, json, yaml, csv, name, jsonpath=TEMPLATE or custom-columns=HEADER:PATH,...' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l sort-by -d 'Sort by a field of `-o json`, such as .name or .requests.cpu' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s L -l label-columns -d 'Add a column for each of these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l usage -d 'Add what is really in use, from metrics-server'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s A -l all-namespaces -d 'Accepted out of habit: pods of all namespaces always count'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l reverse -d 'Turn the order around'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l no-headers -d 'Print no headers and no total'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand nodes" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s l -l selector -d 'Only objects with these labels: key=value, key!=value, key in (a,b), key, !key' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l field-selector -d 'Only pods with these fields, such as status.phase=Pending' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l node -d 'Only pods on this node' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l pod -d 'Only this pod, finished or not' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s c -l container -d 'Only containers of this name' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s o -l output -d 'wide, json, yaml, csv, name, jsonpath=TEMPLATE or custom-columns=HEADER:PATH,...' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l sort-by -d 'Sort by a field of `-o json`, such as .name or .requests.cpu' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s L -l label-columns -d 'Add a column for each of these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s A -l all-namespaces -d 'Look in every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l include-finished -d 'Also list pods that have succeeded or failed'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l usage -d 'Add what is really in use, from metrics-server, with its share of the request and of the limit'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l reverse -d 'Turn the order around'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l no-headers -d 'Print no headers and no total'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand containers" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s l -l selector -d 'Only objects with these labels: key=value, key!=value, key in (a,b), key, !key' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l field-selector -d 'Only workloads with these fields, such as metadata.namespace!=kube-system' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l kind -d 'Only these kinds' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s o -l output -d 'wide, json, yaml, csv, name, jsonpath=TEMPLATE or custom-columns=HEADER:PATH,...' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l sort-by -d 'Sort by a field of `-o json`, such as .name or .requests.cpu' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s L -l label-columns -d 'Add a column for each of these labels' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s A -l all-namespaces -d 'Look in every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l include-owned -d 'Also list a Deployment\'s ReplicaSets and a CronJob\'s Jobs'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l by-agent -d 'Sum the DaemonSets of a split agent in one row'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l reverse -d 'Turn the order around'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l no-headers -d 'Print no headers and no total'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand workloads" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -s c -l container -d 'Show this container as the root controller defines it' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -s o -l output -d 'With `name`, print only the root, as kind/name' -r -f -a "name\t''
json\t''
yaml\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l no-mask -d 'Show the container\'s env values, args and command, which are otherwise masked'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand find-controller" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l requests -d 'Such as cpu=250m,memory=512Mi; cpu=none removes a value' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l limits -d 'As --requests' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l replicas -d 'The number of pods' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -s c -l container -d 'The containers to change, needed if there are several; \'*\' is every regular one' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l only-group -d 'Change a DaemonSet only on the nodes of this group, for good; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l template -d 'The template, if the agent was made from one' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l timeout -d 'Give up after this long without progress. 0 does not wait, and needs --parallel if pods restart' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l max-unavailable -d 'Replace this many pods at a time over all groups [default: the DaemonSet\'s maxUnavailable or maxSurge]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l verify -d 'Watch a lower limit on one node of each group for this long, before the others get it. 0 skips that' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l guard -d 'Add a policy that refuses writes which would undo the split [default: for the first split under Helm or Argo CD]'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l no-guard -d 'Split without that policy, and delete it if it is there'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l force -d 'Accept the harm that a refusal names, such as a lower memory limit or a size that does not fit on a node'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l force-conflicts -d 'Overwrite edits by hand, and fields that other tools manage'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l sync-paused -d 'Say that Argo CD, Flux or the operator that manages the DaemonSet is paused'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l parallel -d 'Let all groups roll at once, each with a maxUnavailable of its own'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand set-resources" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l include -d 'More kinds to save, such as the custom resources that own pods' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -s o -l output -d '[default: yaml for a .yaml or .yml file, else json, which is read much faster]' -r -f -a "json\t''
yaml\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -s A -l all-namespaces -d 'Accepted out of habit: all namespaces are the default'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l usage -d 'Also save a summary of each agent\'s usage, for `recommend`. A flag that chooses its source implies it'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand snapshot" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -s o -l output -d 'Print the findings as data' -r -f -a "json\t''
yaml\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l usage-from -d 'Where to read usage [default: the first of these that the cluster has]' -r -f -a "prometheus\t'The history in a Prometheus-compatible store'
kubelet\t'Each running container\'s peak and average since its start'
metrics-server\t'What is used now'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus -d 'A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-header -d 'A header for the store, such as \'X-Scope-OrgID: prod\'; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-token-file -d 'A file that holds a bearer token for the store' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-token-command -d 'A shell command that prints such a token' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-aws-region -d 'Sign the requests for Amazon\'s managed Prometheus in this region [default: the region in its URL]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-ca -d 'The certificate authority of the store, in PEM' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-selector -d 'Only series with these labels, for a store that holds several clusters: cluster=prod' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-timeout -d 'How long one query may take before it is asked in smaller parts' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l window -d 'How far back to look [default: 7d]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l percentile -d 'The percentile of CPU usage that a request covers [default: 95]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l sample-for -d 'Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -s A -l all-namespaces -d 'Check for work in every namespace, as with -A on those commands'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-cluster-token -d 'Send the cluster\'s own token to the store that --prometheus names, or else to OpenShift\'s monitoring'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l prometheus-allow-http -d 'Send a token, a password or a secret header unencrypted, to a store that is not on this machine'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s l -l selector -d 'Only objects with these labels: key=value, key!=value, key in (a,b), key, !key' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l rate -d 'The share of a workload\'s replicas that one run may evict; always at least one' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l max-evictions -d 'The most evictions in the whole run' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l allow -d 'Also evict pods that are protected by default; separate several with commas' -r -f -a "critical\t'Pods with a system-critical priority'
local-storage\t'Pods with an emptyDir or hostPath volume'
opted-out\t'Pods with the opt-out annotation of descheduler, cluster-autoscaler or Karpenter'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l parallel -d 'How many workloads may be missing a replica at once' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l timeout -d 'How long to wait for each replacement to be Ready, and for a disruption budget' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l cooldown -d 'How long later runs leave a workload alone after a move went wrong; 0 records nothing' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s A -l all-namespaces -d 'Look in every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l ignore-cooldown -d 'Also move workloads that are in a cooldown'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l force -d 'Go ahead although you may not check that a replacement would be admitted'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand rebalance" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l instances -d 'The JSON of aliyun, aws, gcloud or az, or a CSV or YAML list of machines; repeatable, `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l provider -d 'Ask this cloud for its instances' -r -f -a "alibaba\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s l -l selector -d 'Only nodes with these labels: key=value, key!=value, key in (a,b), key, !key' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l max-deletes -d 'Delete nothing if there is more than this to delete [default: a tenth of the nodes, at least 1]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l region -d 'A region to search, besides those in the nodes\' provider IDs; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l profile -d 'The profile of the aliyun command line whose access key to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l endpoint -d 'The ECS host to call instead of each region\'s own [default: $ECS_ENDPOINT]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l dry-run -d 'Only show the plan; with `server`, also have the server check it' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s o -l output -d 'Print the plan as data, or as Markdown for a pull request' -r -f -a "json\t''
yaml\t''
markdown\t''
wide\t'For several agents, the whole plan of each'"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l interval -d 'With --watch, also run this long after the last run' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l prune -d 'Delete the Nodes that have been silent for five minutes and whose instances are gone'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l assume-current -d 'Trust the list for nodes that are newer than it, and when it comes through a pipe and has no date'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l force -d 'Go ahead although new labels take an agent off a node, or restart more of its pods than its budget allows'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s y -l yes -d 'Go ahead without asking'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l exit-code -d 'Make a dry run exit with 1 if there is something to do'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s w -l watch -d 'Run again whenever the cluster or a file changes; needs --yes or --dry-run'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand sync-nodes" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s l -l selector -d 'Only objects with these labels: key=value, key!=value, key in (a,b), key, !key' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s o -l output -d 'Print one JSON object a line' -r -f -a "json\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l concurrency -d 'How many handlers may run at once' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l timeout -d 'End a handler that runs longer than this' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l resync -d 'Handle every object again this often' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l condition -d 'Record each result as this condition on the node or pod: True if the handler succeeded' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l set -d 'The name of the set that holds the handler\'s objects [default: one for each command line and selector]' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l dry-run -d 'Run the handler, but only have the server check the writes' -r -f -a "none\t''
client\t''
server\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l snapshot -d 'Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l kubeconfig -d 'The kubeconfig file to use. kubectl\'s other connection flags, such as --as and --token, work too' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l username -d 'A name for basic authentication, which a gateway in front of the API server may ask for' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l password -d 'The password for --username' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l as -d 'A user or service account to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l as-uid -d 'A UID to impersonate' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l as-user-extra -d 'A user extra to impersonate; repeatable' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l certificate-authority -d 'The certificate of the authority that signed the server\'s' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l client-certificate -d 'A client certificate for TLS' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l client-key -d 'The key of the client certificate' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l insecure-skip-tls-verify -d 'Do not check the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l tls-server-name -d 'The name that the server\'s certificate must have' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l request-timeout -d 'The longest that one request may take, such as 30s. By default one fails after 65s of silence' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l disable-compression -d 'Do not ask for compressed answers' -r -f -a "true\t''
false\t''"
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l cache-dir -d 'Accepted as kubectl accepts it; nothing is cached' -r -F
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s v -l v -d 'Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too' -r
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s A -l all-namespaces -d 'Look in every namespace'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l existing -d 'Print the objects that exist at the start, too'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l once -d 'Print or handle what exists, then exit'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l apply -d 'Carry out what the handler prints: {"patch": {...}, "objects": [...], "requeueAfter": "5m"}'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s y -l yes -d 'Allow the writes of --condition and --apply'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -l demo -d 'Use a small built-in cluster and agent'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand watch" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "recommend" -d 'Work out each agent\'s sizes from what it has really used'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "groups" -d 'Show the node groups, and the agent\'s size on each'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "render" -d 'Print manifests with each DaemonSet split into one per group'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "post-render" -d 'Keep a split agent split through Helm or kustomize'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "diff" -d 'Show what apply would change; exit 1 if anything'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "apply" -d 'Give an agent, or all of them, its size on each node'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "status" -d 'Show each agent\'s coverage, restarts and OOM kills'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "restart" -d 'Replace all of the agent\'s pods, within one budget'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "undo" -d 'Go back to the sizes before the last change'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "revert" -d 'Go back to the single, original DaemonSet and its size'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "remove" -d 'Uninstall the agent: all its DaemonSets, and their pods'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "resize" -d 'Resize running pods in place, without a restart'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "nodes" -d 'Show how full each node is'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "containers" -d 'List containers with their resources, restarts and owner'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "workloads" -d 'List workloads with their resources, per pod and in total'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "find-controller" -d 'Show the controllers above a pod or any other object'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "set-resources" -d 'Change a workload\'s requests, limits or replicas'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "snapshot" -d 'Save what the other commands read, for use with --snapshot'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "doctor" -d 'Show the server\'s version, and which commands you may run'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "rebalance" -d 'Spread replicas that have piled up on a few nodes'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "sync-nodes" -d 'Match nodes to their cloud instances'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "watch" -d 'Print what changes, or run a command for each change'
complete -c kubectl-nodeagent -n "__fish_kubectl_nodeagent_using_subcommand help; and not __fish_seen_subcommand_from recommend groups render post-render diff apply status restart undo revert remove resize nodes containers workloads find-controller set-resources snapshot doctor rebalance sync-nodes watch help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
