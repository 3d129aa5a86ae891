# No module streams a file, so the role runs ssh itself, with the options of Ansible's ssh plugin in the same order.
# This is a fact because a delegated task would see the controller's connection variables.
#
# The config lookup knows ansible.cfg, the environment and the command line. It does not expand the templates
# in a variable, so the variables are read first.
- name: Work out the ssh command
  ansible.builtin.set_fact:
    _imgprep_ssh: >-
      {{ _executable | quote }} {{ _args | regex_replace('(^|\s)-C(?=\s|$)', '') }}
      {% if not _checks_host_key | bool %} -o StrictHostKeyChecking=no {% endif %}
      {% if _port %} -o Port={{ _port | quote }} {% endif %}
      {% if _key %} -o {{ ('IdentityFile="%s"' % (_key | expanduser)) | quote }} {% endif %}
      {% if _user %} -o {{ ('User="%s"' % _user) | quote }} {% endif %}
      -o ConnectTimeout={{ _timeout | quote }} {{ _common_args }} {{ _extra_args }}
      -o BatchMode=yes -o ServerAliveInterval=30 -T -- {{ _host | quote }}
  vars:
    _names: [ssh_executable, ssh_args, host_key_checking, port, private_key_file, remote_user, timeout,
             ssh_common_args, ssh_extra_args]
    _config: >-
      {{ dict(_names | zip(query('ansible.builtin.config', *_names, plugin_type='connection', plugin_name='ssh'))) }}
    _executable: "{{ ansible_ssh_executable | default(_config.ssh_executable) }}"
    # Ansible's default has -C, which is dropped above: the layers are compressed already.
    _args: "{{ ansible_ssh_args | default(_config.ssh_args) | default('', true) }}"
    _checks_host_key: >-
      {{ ansible_ssh_host_key_checking | default(ansible_host_key_checking) | default(_config.host_key_checking) }}
    _host: "{{ ansible_ssh_host | default(ansible_host) | default(inventory_hostname) }}"
    _port: "{{ ansible_ssh_port | default(ansible_port) | default(_config.port) | default('', true) }}"
    _user: "{{ ansible_ssh_user | default(ansible_user) | default(_config.remote_user) | default('', true) }}"
    _key: >-
      {{ ansible_ssh_private_key_file | default(ansible_private_key_file) | default(_config.private_key_file)
         | default('', true) }}
    _timeout: "{{ ansible_ssh_timeout | default(_config.timeout) }}"
    _common_args: "{{ ansible_ssh_common_args | default(_config.ssh_common_args) | default('', true) }}"
    _extra_args: "{{ ansible_ssh_extra_args | default(_config.ssh_extra_args) | default('', true) }}"
