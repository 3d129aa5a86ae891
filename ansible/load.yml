# ansible-playbook -i INVENTORY ansible/load.yml -e imgprep_bundle=$PWD/bundle.tar -e imgprep_files=$PWD/files
- name: Load the bundle on every node
  hosts: all
  become: true
  gather_facts: false
  roles:
    - imgprep
