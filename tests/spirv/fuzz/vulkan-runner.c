// Runs compute shaders on the first Vulkan device, one job after another, until its input ends. All is 32-bit words.
// In:  module length, module, groups x y z, number of buffers, and for each: 1 if uniform, length, cell, and its
//      contents unless an earlier job has left them in that cell. Cell 0 keeps nothing.
// Out: the contents of each buffer after the dispatch. Buffer n is binding n of set 0, and the entry point is "main".

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define MAX_BUFFERS 16
#define MAX_CELLS 1024
#define CHECK(call)                                        \
  do {                                                     \
    VkResult result = (call);                              \
    if (result < 0) {                                      \
      fprintf(stderr, "%s gave %d\n", #call, (int)result); \
      exit(1);                                             \
    }                                                      \
  } while (0)

typedef struct {
  VkBuffer handle;
  VkDeviceMemory memory;
  VkDescriptorType type;
  uint32_t length, cell;
  void *words;
} Buffer;

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool commandPool;
static void *cells[MAX_CELLS];

static void readWords(void *words, uint32_t count) {
  if (fread(words, 4, count, stdin) == count) return;
  fprintf(stderr, "the input ends inside a job\n");
  exit(1);
}

static uint32_t readWord(void) {
  uint32_t word;
  readWords(&word, 1);
  return word;
}

static void openDevice(void) {
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo instanceInfo = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance;
  CHECK(vkCreateInstance(&instanceInfo, NULL, &instance));
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
  if (count == 0) CHECK(VK_ERROR_INITIALIZATION_FAILED);
  VkQueueFamilyProperties families[16];
  uint32_t family = 0;
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
  float priority = 1;
  VkDeviceQueueCreateInfo queueInfo = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
                                       .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo deviceInfo = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queueInfo};
  CHECK(vkCreateDevice(physical, &deviceInfo, NULL, &device));
  vkGetDeviceQueue(device, family, 0, &queue);
  VkCommandPoolCreateInfo poolInfo = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family};
  CHECK(vkCreateCommandPool(device, &poolInfo, NULL, &commandPool));
}

static uint32_t hostMemoryType(uint32_t allowed) {
  const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  for (uint32_t at = 0; at < memory.memoryTypeCount; at++)
    if ((allowed >> at & 1) && (memory.memoryTypes[at].propertyFlags & wanted) == wanted) return at;
  CHECK(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  return 0;
}

static Buffer readBuffer(void) {
  Buffer buffer;
  buffer.type = readWord() ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  buffer.length = readWord();
  buffer.cell = readWord();
  if (buffer.cell >= MAX_CELLS) CHECK(VK_ERROR_TOO_MANY_OBJECTS);
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 4ull * buffer.length,
                             .usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  CHECK(vkCreateBuffer(device, &info, NULL, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                     .memoryTypeIndex = hostMemoryType(needs.memoryTypeBits)};
  CHECK(vkAllocateMemory(device, &allocation, NULL, &buffer.memory));
  CHECK(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
  CHECK(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.words));
  if (cells[buffer.cell]) memcpy(buffer.words, cells[buffer.cell], info.size);
  else readWords(buffer.words, buffer.length);
  return buffer;
}

static void dispatch(VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set, const uint32_t groups[3]) {
  VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = commandPool,
                                            .commandBufferCount = 1};
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
  VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, groups[0], groups[1], groups[2]);
  VkMemoryBarrier toHost = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost, 0,
                       NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));
  VkSubmitInfo submission = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
  vkFreeCommandBuffers(device, commandPool, 1, &commands);
}

static void runWith(VkShaderModule shader, const uint32_t groups[3], const Buffer *buffers, uint32_t count) {
  VkDescriptorSetLayoutBinding bindings[MAX_BUFFERS];
  for (uint32_t at = 0; at < count; at++)
    bindings[at] = (VkDescriptorSetLayoutBinding){at, buffers[at].type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
  VkDescriptorSetLayoutCreateInfo setInfo = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count,
                                             .pBindings = bindings};
  VkDescriptorSetLayout setLayout;
  CHECK(vkCreateDescriptorSetLayout(device, &setInfo, NULL, &setLayout));
  VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_BUFFERS},
                                  {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_BUFFERS}};
  VkDescriptorPoolCreateInfo poolInfo = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                         .poolSizeCount = 2, .pPoolSizes = sizes};
  VkDescriptorPool pool;
  CHECK(vkCreateDescriptorPool(device, &poolInfo, NULL, &pool));
  VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                            .descriptorSetCount = 1, .pSetLayouts = &setLayout};
  VkDescriptorSet set;
  CHECK(vkAllocateDescriptorSets(device, &allocation, &set));
  for (uint32_t at = 0; at < count; at++) {
    VkDescriptorBufferInfo whole = {buffers[at].handle, 0, VK_WHOLE_SIZE};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = at,
                                  .descriptorCount = 1, .descriptorType = buffers[at].type, .pBufferInfo = &whole};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  }
  VkPipelineLayoutCreateInfo layoutInfo = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                           .pSetLayouts = &setLayout};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &layoutInfo, NULL, &layout));
  VkComputePipelineCreateInfo pipelineInfo = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader, .pName = "main"}};
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipelineInfo, NULL, &pipeline));
  dispatch(pipeline, layout, set, groups);
  vkDestroyPipeline(device, pipeline, NULL);
  vkDestroyPipelineLayout(device, layout, NULL);
  vkDestroyDescriptorPool(device, pool, NULL);
  vkDestroyDescriptorSetLayout(device, setLayout, NULL);
}

static void runJob(uint32_t moduleLength) {
  uint32_t *code = malloc(4ull * moduleLength);
  readWords(code, moduleLength);
  VkShaderModuleCreateInfo shaderInfo = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = 4ull * moduleLength,
                                         .pCode = code};
  VkShaderModule shader;
  CHECK(vkCreateShaderModule(device, &shaderInfo, NULL, &shader));
  uint32_t groups[3];
  readWords(groups, 3);
  uint32_t count = readWord();
  if (count > MAX_BUFFERS) CHECK(VK_ERROR_TOO_MANY_OBJECTS);
  Buffer buffers[MAX_BUFFERS];
  for (uint32_t at = 0; at < count; at++) buffers[at] = readBuffer();
  runWith(shader, groups, buffers, count);
  for (uint32_t at = 0; at < count; at++) {
    fwrite(buffers[at].words, 4, buffers[at].length, stdout);
    size_t cell = buffers[at].cell, size = 4ull * buffers[at].length;
    if (cell) cells[cell] = memcpy(realloc(cells[cell], size), buffers[at].words, size);
    vkDestroyBuffer(device, buffers[at].handle, NULL);
    vkFreeMemory(device, buffers[at].memory, NULL);
  }
  fflush(stdout);
  vkDestroyShaderModule(device, shader, NULL);
  free(code);
}

int main(void) {
  openDevice();
  for (uint32_t length; fread(&length, 4, 1, stdin) == 1;) runJob(length);
  return 0;
}
