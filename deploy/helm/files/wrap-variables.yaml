# What the policy works out from a pod. A list with an entry for each container is in the containers' order.
- name: labels
  expression: object.metadata.labels
- name: annotations
  expression: object.metadata.?annotations.orValue({})
- name: containers
  expression: object.spec.containers
- name: paths
  expression: variables.containers.transformList(i, c, '/spec/containers/' + string(i))

# The app is the container that kubectl would pick.
- name: app
  expression: >-
    (variables.containers.map(c, c.name).filter(name,
      name == variables.annotations[?'kubectl.kubernetes.io/default-container'].orValue(''))
    + [variables.containers[0].name])[0]
- name: named
  expression: variables.annotations[?'lastgasp/containers'].orValue(variables.app).findAll('[^,\\s]+')

# For each container, the text of its entrypoint annotation.
- name: entrypoints
  expression: >-
    variables.containers.map(c, string(variables.annotations[?('lastgasp/entrypoint.' + c.name)].orValue(
      c.name == variables.app ? variables.annotations[?'lastgasp/entrypoint'].orValue('') : '')).trim())

# For each container, the command to wrap. CEL cannot parse JSON, so a list's strings are found by their quotes.
# The kubelet expands $(NAME) in a command but not in an image's entrypoint, so each $ is doubled.
- name: commands
  expression: >-
    variables.entrypoints.transformList(i, text,
      has(variables.containers[i].command) ? variables.containers[i].command
      : (text.startsWith('[')
        ? text.findAll(r'"(\\.|[^"\\])*"').map(quoted, quoted.substring(1, size(quoted) - 1)
            .split(r'\\').map(part, part.replace(r'\"', '"')).join(r'\'))
        : text.findAll(r'\S+')
      ).map(word, word.replace('$', '$$')))

# The containers to wrap, by position, unless they already report.
- name: chosen
  expression: >-
    variables.containers.transformList(i, c,
      (c.name in variables.named || ('lastgasp/entrypoint.' + c.name) in variables.annotations)
      && !(variables.commands[i] + c.?args.orValue([])).join(' ').matches(r'(^|[\s/])lastgasp\s+run\s')
      && !c.?env.orValue([]).exists(variable, variable.name == 'LASTGASP_JOURNAL'),
    i)

# For each container, why wrapping could keep it from running, or nothing.
- name: obstacles
  expression: >-
    variables.containers.transformList(i, c,
      object.spec.?os.?name.orValue('') == 'windows'
        || object.spec.?nodeSelector[?'kubernetes.io/os'].orValue('') == 'windows'
        ? 'runs on Windows'
      : c.?volumeMounts.orValue([]).exists(mount, mount.mountPath.matches(r'^/*\.lastgasp(/|$)'))
        || c.?volumeDevices.orValue([]).exists(device, device.devicePath.matches(r'^/*\.lastgasp(/|$)'))
        ? 'has its own volume at /.lastgasp'
      : quantity(c.?resources.?limits[?'ephemeral-storage'].orValue('1Gi')).isLessThan(quantity('64Mi'))
        ? 'has an ephemeral-storage limit under 64Mi, which leaves no room for the binary'
      : variables.commands[i][?0].orValue('').matches('^(/init|(/usr)?/sbin/init|.*/systemd)$')
        ? 'starts an init system, such as s6-overlay or systemd, which must be process 1'
      : has(c.command)
        ? ''
      : variables.entrypoints[i] == '' || size(variables.commands[i] + c.?args.orValue([])) == 0
        ? 'has no command: give its entrypoint in the annotation lastgasp/entrypoint.' + c.name
      : !variables.entrypoints[i].matches(r'''^[^\["'\\][^"'\\]*$''')
        && !variables.entrypoints[i].matches(r'^\[\s*("(\\["\\]|[^"\\])*"\s*(,\s*"(\\["\\]|[^"\\])*"\s*)*)?\]$')
        ? r'has an entrypoint annotation that is neither plain words nor a JSON list with no escapes but \" and \\'
      : '')
- name: wrapped
  expression: variables.chosen.filter(i, variables.obstacles[i] == '')
- name: skipped
  expression: >-
    (variables.chosen.filter(i, variables.obstacles[i] != '')
      .map(i, string(variables.containers[i].name) + ' ' + variables.obstacles[i])
    + (variables.named.all(name, variables.containers.exists(c, c.name == name)) ? []
      : ['lastgasp/containers names a container that the pod does not have'])
    ).join('; ')

# A Job's name is left out: it is often new for each run.
- name: workload
  expression: >-
    object.metadata.?ownerReferences.orValue([]).map(owner,
      owner.kind in ['StatefulSet', 'DaemonSet'] ? string(owner.name)
      : owner.kind == 'ReplicaSet' ? owner.name.replace('-' + variables.labels[?'pod-template-hash'].orValue('/'), '')
      : '')
- name: service
  expression: >-
    (['app.kubernetes.io/name', 'app'].map(label, string(variables.labels[?label].orValue('')))
    + variables.workload + [string(variables.app)]).filter(name, name != '')[0]

# For each container: the pod's version label if it is the app, else its image's tag, else the start of its digest.
- name: versions
  expression: >-
    variables.containers.map(c, (
      ['app.kubernetes.io/version', 'version'].map(label,
        c.name == variables.app ? string(variables.labels[?label].orValue('')) : '')
      + c.image.split('@')[0].findAll(':[^:/]+$').map(tag, tag.substring(1)).filter(tag, tag != 'latest')
      + c.image.findAll('@sha256:[0-9a-f]{12}').map(digest, digest.substring(8))
    ).filter(version, version != '')[?0].orValue(''))

# For each container, the seconds from SIGTERM to SIGKILL. A preStop sleep uses up part of the grace period.
- name: graces
  expression: >-
    variables.containers.map(c, int(object.spec.terminationGracePeriodSeconds)
      - int(c.?lifecycle.?preStop.?sleep.?seconds.orValue(0))
      - c.?lifecycle.?preStop.?exec.?command.orValue([]).join(' ')
          .findAll(r'\bsleep [0-9]{1,6}\b').map(sleep, int(sleep.substring(6))).sum())

# For each container, the names that it sets: its variables, and the keys in OTEL_RESOURCE_ATTRIBUTES.
- name: given
  expression: >-
    variables.containers.map(c, c.?env.orValue([]).map(variable, string(variable.name))
      + c.?env.orValue([]).filter(variable, variable.name == 'OTEL_RESOURCE_ATTRIBUTES')
          .map(variable, variable.?value.orValue('')).join(',').findAll('[^,= ]+='))

# For each container, the variables to add. What it sets itself wins, and an empty one is left out.
- name: settings
  expression: >-
    variables.containers.transformList(i, c, {
      'LASTGASP_SERVICE': sets.intersects(variables.given[i], ['OTEL_SERVICE_NAME', 'DD_SERVICE', 'service.name=']) ? ''
        : string(variables.service) + (c.name == variables.app ? '' : '-' + string(c.name)),
      'LASTGASP_SERVICE_VERSION': sets.intersects(variables.given[i], ['DD_VERSION', 'service.version=']) ? ''
        : string(variables.versions[i]),
      'LASTGASP_GRACE': variables.graces[i] > 0 ? string(variables.graces[i]) + 's' : '',
      'LASTGASP_PUSH': 'http://lastgasp.{{ .Release.Namespace }}.svc:9477'
    }.transformMap(name, value, value != '' && !(name in variables.given[i]), value))

# Annotations that hold a list, and what each must include.
- name: listed
  expression: |-
    {
      // A mesh's proxy can stop before the app does, so reports to the hub go around it.
      'traffic.sidecar.istio.io/excludeOutboundPorts': '9477',
      'config.linkerd.io/skip-outbound-ports': '9477',
      // An emptyDir would otherwise keep the autoscaler from removing the node.
      'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes': 'lastgasp-install'
    }
# Linkerd reads a namespace's annotation only where the pod has none, so that list is carried over.
- name: lists
  expression: >-
    variables.listed.transformMap(key, item, (
      string(variables.annotations[?key].orValue(
        key.startsWith('config.linkerd.io/') && has(namespaceObject.metadata.annotations)
        && key in namespaceObject.metadata.annotations ? namespaceObject.metadata.annotations[key] : ''
      )).findAll(r'[^,\s]+').filter(present, present != item) + [item]
    ).join(','))
